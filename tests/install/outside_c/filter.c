/* Writes the ramp i / 7 through the filter, to /ramp in the named file. */
#include <wavecompress_hdf5.h>

enum {
    POINTS = 10000
};

int main(int argc, char **argv) {
    static float values[POINTS];
    for (int i = 0; i < POINTS; i++)
        values[i] = (float)i / 7;

    const hsize_t size = POINTS;
    hid_t dcpl = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(1, &size, NULL);
    if (argc != 2 || H5Pset_chunk(dcpl, 1, &size) < 0 ||
        H5Pset_wavecompress(dcpl, H5Z_WAVECOMPRESS_ABSOLUTE, 0.5) < 0)
        return 1;
    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t dataset = H5Dcreate2(file, "ramp", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    return H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0 ||
           H5Dclose(dataset) < 0 || H5Fclose(file) < 0;
}
