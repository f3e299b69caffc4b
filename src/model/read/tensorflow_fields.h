/* The field numbers of TensorFlow's protobuf messages, as far as laptime reads them by name. */
#pragma once

/* A map is a repeated message with these two fields. */
enum { MAP_KEY = 1, MAP_VALUE };

/* SavedModel, MetaGraphDef, MetaInfoDef, AssetFileDef and SavedObjectGraph. */
enum { SAVED_MODEL_META_GRAPH = 2 };
enum {
    META_GRAPH_INFO = 1,
    META_GRAPH_GRAPH,
    META_GRAPH_SIGNATURE = 5,
    META_GRAPH_ASSET,
    META_GRAPH_OBJECT_GRAPH
};
enum { META_INFO_TAG = 4, META_INFO_VERSION };
enum { ASSET_FILE_NAME = 2 };
enum { OBJECT_GRAPH_FUNCTION = 2 };

/* SignatureDef, TensorInfo, TensorShapeProto and its Dim. */
enum { SIGNATURE_INPUT = 1, SIGNATURE_OUTPUT };
enum { TENSOR_INFO_DTYPE = 2, TENSOR_INFO_SHAPE, TENSOR_INFO_SPARSE, TENSOR_INFO_COMPOSITE };
enum { SHAPE_DIMENSION = 2, SHAPE_UNKNOWN_RANK };
enum { DIMENSION_SIZE = 1 };

/* GraphDef, FunctionDefLibrary, FunctionDef and OpDef. */
enum { GRAPH_NODE = 1, GRAPH_LIBRARY, GRAPH_OLD_VERSION, GRAPH_VERSIONS, GRAPH_DEBUG_INFO };
enum { LIBRARY_FUNCTION = 1 };
enum { FUNCTION_SIGNATURE = 1, FUNCTION_NODE = 3, FUNCTION_RESULT };
enum { OP_NAME = 1, OP_INPUT };

/* NodeDef, AttrValue, its ListValue, and NameAttrList. */
enum { NODE_NAME = 1, NODE_OP, NODE_INPUT, NODE_ATTRIBUTE = 5 };
enum { ATTRIBUTE_LIST = 1, ATTRIBUTE_STRING, ATTRIBUTE_TYPE = 6, ATTRIBUTE_FUNCTION = 10 };
enum { LIST_FUNCTION = 9 };
enum { CALLEE_NAME = 1, CALLEE_ATTRIBUTE };

/* A checkpoint's BundleHeaderProto and BundleEntryProto. */
enum { BUNDLE_SHARD_COUNT = 1 };
enum { ENTRY_DTYPE = 1, ENTRY_SHAPE, ENTRY_SHARD, ENTRY_OFFSET, ENTRY_SIZE, ENTRY_CRC, ENTRY_SLICE };
