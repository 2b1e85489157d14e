/* A minimal FMI 2.0 host. Arguments: LIBRARY GUID RESOURCES STEPS INPUTS REFERENCE...
 * It drives the first INPUTS references with waves, and prints every thousandth row of the rest,
 * then their sums, and on standard error the nanoseconds of a step. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#define OPEN(path) LoadLibraryA(path)
#define FIND(name) (void *)GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define OPEN(path) dlopen(path, RTLD_NOW)
#define FIND(name) dlsym(library, name)
#endif
#define CHECK(status) if (status) exit(__LINE__)

static void logger(void *environment, const char *name, int status, const char *category, const char *message, ...) {
    fputs(message, stderr);
}

int main(int count, char **arguments) {
    void *library = OPEN(arguments[1]), *callbacks[] = {logger, calloc, free, NULL, NULL};
    CHECK(!library);
    void *(*instantiate)(char *, int, char *, char *, void *, int, int) = FIND("fmi2Instantiate");
    int (*set_up)(void *, int, double, double, int, double) = FIND("fmi2SetupExperiment");
    int (*enter)(void *) = FIND("fmi2EnterInitializationMode"), (*leave)(void *) = FIND("fmi2ExitInitializationMode");
    int (*set)(void *, unsigned *, size_t, double *) = FIND("fmi2SetReal");
    int (*get)(void *, unsigned *, size_t, double *) = FIND("fmi2GetReal");
    int (*step)(void *, double, double, int) = FIND("fmi2DoStep"), (*terminate)(void *) = FIND("fmi2Terminate");
    void (*release)(void *) = FIND("fmi2FreeInstance");

    int steps = atoi(arguments[4]), inputs = atoi(arguments[5]), all = count - 6;
    unsigned references[64];
    double values[64], sums[64] = {0};
    CHECK(all > 64);
    for (int index = 0; index < all; index++) references[index] = atoi(arguments[6 + index]);
    void *fmu = instantiate("host", 1, arguments[2], arguments[3], callbacks, 0, 0);
    CHECK(!fmu || set_up(fmu, 0, 0, 0, 0, 0) || enter(fmu) || leave(fmu));
    clock_t started = clock();
    for (int row = 0; row < steps; row++) {
        for (int index = 0; index < inputs; index++) values[index] = 12 + abs((row + 31 * index) % 144 - 72) / 4.0;
        CHECK(set(fmu, references, inputs, values) || step(fmu, 600.0 * row, 600, 1));
        CHECK(get(fmu, references + inputs, all - inputs, values));
        for (int index = 0; index < all - inputs; index++) {
            sums[index] += values[index];
            if (row % 1000 == 0) printf("%.17g ", values[index]);
        }
    }
    fprintf(stderr, "%.0f\n", 1e9 * (clock() - started) / CLOCKS_PER_SEC / steps);
    for (int index = 0; index < all - inputs; index++) printf("%.17g ", sums[index]);
    fflush(stdout);
    CHECK(terminate(fmu));
    release(fmu);
}
