"""Profile four annotated steps of a matrix product into the folder logs."""

import jax
import jax.numpy as jnp

product = jax.jit(lambda x: jnp.tanh(x @ x))
x = jnp.ones((512, 512))
product(x).block_until_ready()
with jax.profiler.trace("logs"):
    for number in range(10, 14):
        with jax.profiler.StepTraceAnnotation("train", step_num=number):
            product(x).block_until_ready()
