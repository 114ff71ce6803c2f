#include "halo.h"

static int partner(const wc_team *team, const wc_tiling *tiling, const wc_grid *grid, uint64_t round,
                   int axis, int side) {
    if (!wc_grid_place(grid, 0).halo[axis - 1])
        return MPI_PROC_NULL;
    int rank = wc_tiling_neighbour(tiling, round, team->rank, axis, side);
    return rank < 0 ? MPI_PROC_NULL : rank;
}

wc_block wc_halo_own_part(const wc_team *team, const wc_tiling *tiling, const wc_grid *grid, uint64_t round,
                          const wc_block *block) {
    wc_block own = *block;
    for (int axis = 1; axis < WC_BLOCK_RANK; axis++)
        own.extent[axis] -= partner(team, tiling, grid, round, axis, +1) != MPI_PROC_NULL;
    return own;
}

/* Describes the block where it lies, so that nothing is packed and nothing can fail to be allocated. */
static MPI_Datatype type_of(const wc_block *block) {
    MPI_Datatype value = MPI_DATATYPE_NULL;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)block->value_size, MPI_BYTE, &value);
    MPI_Type_contiguous((int)block->extent[WC_BLOCK_RANK - 1], value, &type);
    MPI_Type_free(&value);
    for (int axis = WC_BLOCK_RANK - 2; axis >= 0; axis--) {
        MPI_Datatype inner = type;
        MPI_Type_create_hvector((int)block->extent[axis], 1,
                                (MPI_Aint)(block->stride[axis] * block->value_size), inner, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}

uint64_t wc_halo_exchange(wc_team *team, const wc_tiling *tiling, const wc_grid *grid, uint64_t round,
                          const wc_block *block) {
    uint64_t sent = 0;
    /* Each plane includes what earlier axes brought, which carries edges and the corner in three steps. */
    wc_block known = wc_halo_own_part(team, tiling, grid, round, block);
    for (int axis = WC_BLOCK_RANK - 1; axis > 0; axis--) {
        int below = partner(team, tiling, grid, round, axis, -1);
        int above = partner(team, tiling, grid, round, axis, +1);
        if (below == MPI_PROC_NULL && above == MPI_PROC_NULL)
            continue;
        wc_block plane = known;
        plane.extent[axis] = 1;
        MPI_Datatype type = type_of(&plane);
        char *last = block->data + (block->extent[axis] - 1) * block->stride[axis] * block->value_size;
        wc_team_check(team, MPI_Sendrecv(block->data, 1, type, below, WC_TAG_HALO, last, 1, type, above,
                                         WC_TAG_HALO, team->comm, MPI_STATUS_IGNORE));
        MPI_Type_free(&type);
        if (below != MPI_PROC_NULL)
            sent += wc_block_points(&plane) * block->value_size;
        known.extent[axis] = block->extent[axis];
    }
    return sent;
}
