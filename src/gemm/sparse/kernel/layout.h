/* The compressed form of a 2:4 matrix, in the order in which the lanes of a warp give it to the sparse
 * instruction. It is padded with zeros to tiles of 16 rows and 64 columns. All kept values come first, then
 * their places: 2 bits each for the column within a group, the lower one first. */
#ifndef OPTGPU_GEMM_SPARSE_KERNEL_LAYOUT_H
#define OPTGPU_GEMM_SPARSE_KERNEL_LAYOUT_H

/* A span is the part of a row whose places fill 16 bits. */
enum { GROUP = 4, SPAN = 16, KEPT_OF_SPAN = 8, TILE_ROWS = 16, TILE_DEPTH = 64 };

/* A fragment is 16 rows of 8 words of values. */
enum { FRAGMENT_BYTES = 512, TILE_PLACES_BYTES = 128 };

typedef struct {
    int64_t values, places; /* addresses */
    int64_t row_tiles, depth_tiles, element_bytes;
} sparse_layout;

INLINE sparse_layout lay_out_sparse(int64_t address, int64_t m, int64_t k, int64_t element_bytes) {
    sparse_layout layout;
    layout.row_tiles = (m + TILE_ROWS - 1) / TILE_ROWS;
    layout.depth_tiles = (k + TILE_DEPTH - 1) / TILE_DEPTH;
    layout.element_bytes = element_bytes;
    layout.values = address;
    layout.places = address + layout.row_tiles * layout.depth_tiles * element_bytes * FRAGMENT_BYTES;
    return layout;
}

/* The address of a row's kept value number `kept`. */
INLINE int64_t value_address(const sparse_layout *layout, int64_t row, int64_t kept) {
    const int64_t byte = kept * layout->element_bytes, word = byte >> 2;
    const int64_t fragment = (row >> 4) * layout->depth_tiles * layout->element_bytes + (word >> 3);
    const int64_t lane = (row & 7) * 4 + (word & 3), word_of_lane = (word >> 2 & 1) * 2 + (row >> 3 & 1);
    return layout->values + fragment * FRAGMENT_BYTES + lane * 16 + word_of_lane * 4 + (byte & 3);
}

/* A lane's word has one span of two rows, or for int8 two spans of one row. */
INLINE int64_t places_address(const sparse_layout *layout, int64_t row, int64_t span) {
    const int64_t tile = (row >> 4) * layout->depth_tiles + (span >> 2), is_lower_row = row >> 3 & 1;
    const bool pairs_spans = layout->element_bytes == 1;
    const int64_t lane = (row & 7) * 4 + (span & 2) + (pairs_spans ? is_lower_row : span & 1);
    return layout->places + tile * TILE_PLACES_BYTES + lane * 4 + 2 * (pairs_spans ? span & 1 : is_lower_row);
}

INLINE int column_in_span(unsigned places, int kept) {
    return kept / 2 * GROUP + (int)(places >> 2 * kept & 3);
}

#endif
