"""Send frames through a small MediaPipe graph, with its profiler writing into a folder."""

import sys
import time

import mediapipe
import numpy
from mediapipe.calculators.image import image_transformation_calculator_pb2  # noqa: F401

CONFIG = """
input_stream: "in"
output_stream: "out"
profiler_config { trace_enabled: true enable_profiler: true trace_log_path: "%s/" trace_log_margin_usec: 1 }
node { name: "first" calculator: "PassThroughCalculator" input_stream: "in" output_stream: "passed" }
node {
  name: "scale" calculator: "ImageTransformationCalculator"
  input_stream: "IMAGE:passed" output_stream: "IMAGE:out"
  options { [mediapipe.ImageTransformationCalculatorOptions.ext] { output_width: 500 output_height: 500 } }
}
"""

graph = mediapipe.CalculatorGraph(graph_config=CONFIG % sys.argv[1])
graph.start_run()
pixels = numpy.zeros((200, 200, 3), numpy.uint8)
for frame in range(int(sys.argv[2])):
    packet = mediapipe.packet_creator.create_image_frame(image_format=mediapipe.ImageFormat.SRGB, data=pixels)
    graph.add_packet_to_input_stream("in", packet.at(frame))
    graph.wait_until_idle()
time.sleep(1.1)
graph.close()
