"""Saves a small model with TensorFlow, in slices over several files: saved_model.py FOLDER SEED ACTIVATION"""

import sys

import tensorflow as tf


class Model(tf.Module):
    def __init__(self, seed, activation):
        self.kernel = tf.Variable(tf.random.stateless_normal([40, 8], [seed, 0]))
        self.bias = tf.Variable(tf.ones([8]))
        self.words = tf.Variable(["", "one", "x" * 200])
        self.activation = getattr(tf.nn, activation)

    @tf.function(input_signature=[tf.TensorSpec([None, 40], name="x")])
    def run(self, x):
        return {"y": self.activation(x @ self.kernel + self.bias)}


model = Model(int(sys.argv[2]), sys.argv[3])
policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=1000)
tf.saved_model.save(
    model, sys.argv[1], model.run, tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
)
