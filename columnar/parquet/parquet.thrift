// The part of Parquet's metadata that flat tables need, after the Parquet format, version 2.11.
// Fields are known by their numbers, and a reader skips those that are not here. Unions are written as structs.
namespace cpp weft.columnar.parquet

enum Physical { BOOLEAN = 0, INT32 = 1, INT64 = 2, INT96 = 3, FLOAT = 4, DOUBLE = 5, BYTE_ARRAY = 6, FIXED_BYTES = 7 }
enum Repetition { REQUIRED = 0, OPTIONAL = 1, REPEATED = 2 }
enum PageType { DATA = 0, INDEX = 1, DICTIONARY = 2, DATA_V2 = 3 }
enum Codec { UNCOMPRESSED = 0, SNAPPY = 1, GZIP = 2, LZO = 3, BROTLI = 4, HADOOP_LZ4 = 5, ZSTD = 6, LZ4_RAW = 7 }

enum Encoding {
  PLAIN = 0, PLAIN_DICTIONARY = 2, RLE = 3, BIT_PACKED = 4, DELTA_BINARY_PACKED = 5, DELTA_LENGTH_BYTE_ARRAY = 6,
  DELTA_BYTE_ARRAY = 7, RLE_DICTIONARY = 8, BYTE_STREAM_SPLIT = 9
}

// The older way to say what a column's bytes mean.
enum Converted {
  UTF8 = 0, ENUM = 4, DECIMAL = 5, DATE = 6, TIME_MILLIS = 7, TIME_MICROS = 8, TIMESTAMP_MILLIS = 9,
  TIMESTAMP_MICROS = 10, UINT_8 = 11, UINT_16 = 12, UINT_32 = 13, UINT_64 = 14, INT_8 = 15, INT_16 = 16, INT_32 = 17,
  INT_64 = 18, JSON = 19, BSON = 20, INTERVAL = 21
}

struct Empty {}
struct DecimalType { 1: required i32 scale, 2: required i32 precision }
struct TimeUnit { 1: optional Empty millis, 2: optional Empty micros, 3: optional Empty nanos }
struct TimeType { 1: required bool is_utc, 2: required TimeUnit unit }
struct IntType { 1: required i8 bits, 2: required bool is_signed }

struct Logical {
  1: optional Empty text
  4: optional Empty enumeration
  5: optional DecimalType decimal
  6: optional Empty date
  7: optional TimeType time
  8: optional TimeType timestamp
  10: optional IntType integer
  11: optional Empty always_null
  12: optional Empty json
  14: optional Empty unique_id
  15: optional Empty float16
}

struct SchemaElement {
  1: optional Physical type
  2: optional i32 type_length
  3: optional Repetition repetition
  4: required string name
  5: optional i32 children
  6: optional Converted converted
  7: optional i32 scale
  10: optional Logical logical
}

struct DataPageHeader {
  1: required i32 rows
  2: required Encoding encoding
  3: required Encoding definition_encoding
  4: required Encoding repetition_encoding
}

struct DictionaryPageHeader { 1: required i32 entries, 2: required Encoding encoding }

struct DataPageHeaderV2 {
  1: required i32 rows
  4: required Encoding encoding
  5: required i32 definition_bytes
  6: required i32 repetition_bytes
  7: optional bool is_compressed = true
}

struct PageHeader {
  1: required PageType type
  2: required i32 uncompressed_bytes
  3: required i32 compressed_bytes
  4: optional i32 crc
  5: optional DataPageHeader data
  7: optional DictionaryPageHeader dictionary
  8: optional DataPageHeaderV2 data_v2
}

struct Statistics { 3: optional i64 nulls, 5: optional binary greatest, 6: optional binary least }

struct ColumnMetaData {
  1: required Physical type
  2: required list<Encoding> encodings
  3: required list<string> path
  4: required Codec codec
  5: required i64 values
  6: required i64 uncompressed_bytes
  7: required i64 compressed_bytes
  9: required i64 data_offset
  11: optional i64 dictionary_offset
  12: optional Statistics statistics
}

struct ColumnChunk { 1: optional string file_path, 2: i64 file_offset, 3: optional ColumnMetaData metadata }
struct RowGroup { 1: required list<ColumnChunk> columns, 2: required i64 uncompressed_bytes, 3: required i64 rows }
struct KeyValue { 1: required string key, 2: optional string value }
struct ColumnOrder { 1: optional Empty by_type }

struct FileMetaData {
  1: required i32 version
  2: required list<SchemaElement> schema
  3: required i64 rows
  4: required list<RowGroup> row_groups
  5: optional list<KeyValue> metadata
  6: optional string created_by
  7: optional list<ColumnOrder> column_orders
  8: optional Empty encryption
}
