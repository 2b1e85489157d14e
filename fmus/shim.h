/* An instance of an FMU, for all FMI versions. Behaviour is in the kernel, not here. */

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Generated. A value reference indexes `values`: time, the parameters, the inputs, then the outputs. */
#include "model.h"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

enum { OK = 0, FAILED = 3 };
enum { INSTANTIATED = 1, INITIALISING = 2, STEPPING = 4, TERMINATED = 8 };
#define TOLERANCE_S 1e-3

static const unsigned char PLAN[] = {
#embed "plan.bin"
};

extern void occusim_live(void *plan, const double *parameters, double until_min, double *means);

/* It holds no pointer, so a copy of its bytes is a saved state. */
typedef struct {
    char guid[sizeof GUID];
    int mode, is_stale;
    double origin_s, values[VALUES], plan[sizeof PLAN / sizeof(double)];
} State;

typedef struct {
    void (*logger)(void);
    void *environment;
    char name[256];
    State state;
} Instance;

/* FMI 1.0 and 2.0 take the message as a format, so none may hold a percent sign. */
static void log_error(const Instance *instance, const char *message);

static int fail(const Instance *instance, const char *format, double number) {
    char message[200];
    snprintf(message, sizeof message, format, number);
    if (instance && instance->logger) log_error(instance, message);
    return FAILED;
}

#define REQUIRE(modes, what) \
    if (!instance || !(instance->state.mode & (modes))) return fail(instance, what " is not allowed in this mode.", 0)

static int reset(Instance *instance) {
    if (!instance) return FAILED;
    State *state = &instance->state;
    memset(state, 0, sizeof *state);
    memcpy(state->guid, GUID, sizeof GUID);
    memcpy(state->values, STARTS, sizeof STARTS);
    state->mode = INSTANTIATED;
    return OK;
}

static Instance *instantiate(const char *name, const char *guid, void (*logger)(void), void *environment) {
    Instance *instance = calloc(1, sizeof *instance);
    if (!instance) return NULL;
    instance->logger = logger;
    instance->environment = environment;
    snprintf(instance->name, sizeof instance->name, "%s", name ? name : "");
    reset(instance);
    if (guid && strcmp(guid, GUID) == 0) return instance;
    fail(instance, "The GUID is not this library's.", 0);
    free(instance);
    return NULL;
}

static void live(State *state, const double *parameters, double until_s, double *plan) {
    for (int input = FIRST_INPUT; input < FIRST_OUTPUT; input++) plan[SLOTS[input - FIRST_INPUT]] = state->values[input];
    occusim_live(plan, parameters, (until_s - state->origin_s) / 60, state->values + FIRST_OUTPUT);
}

/* Draw the occupants and bring them to the start time. The first outputs come from a second of a spare copy. */
static int settle(Instance *instance) {
    State *state = &instance->state;
    if (!state->is_stale) return OK;
    double *spare = malloc(sizeof PLAN);
    if (!spare) return fail(instance, "Out of memory.", 0);
    memcpy(state->plan, PLAN, sizeof PLAN);
    live(state, state->values + 1, state->values[0], state->plan);
    memcpy(spare, state->plan, sizeof PLAN);
    live(state, NULL, state->values[0] + 1, spare);
    free(spare);
    state->is_stale = 0;
    return OK;
}

static int set_start(Instance *instance, double start_s) {
    REQUIRE(INSTANTIATED, "Setting the start time");
    if (!ATTACHED && !(start_s >= 0 && start_s < END_S))
        return fail(instance, "The start time must be from 0 to %.0f s, where the calendar ends.", END_S);
    instance->state.values[0] = start_s;
    instance->state.origin_s = ATTACHED ? start_s : 0;
    return OK;
}

static int enter_initialisation(Instance *instance) {
    REQUIRE(INSTANTIATED, "Initialising");
    instance->state.mode = INITIALISING;
    instance->state.is_stale = 1;
    return OK;
}

static int exit_initialisation(Instance *instance) {
    REQUIRE(INITIALISING, "Leaving initialisation");
    if (settle(instance)) return FAILED;
    instance->state.mode = STEPPING;
    return OK;
}

static int terminate(Instance *instance) {
    REQUIRE(STEPPING, "Terminating");
    instance->state.mode = TERMINATED;
    return OK;
}

static int do_step(Instance *instance, double time_s, double step_s) {
    REQUIRE(STEPPING, "A step");
    State *state = &instance->state;
    if (!(fabs(time_s - state->values[0]) <= TOLERANCE_S))
        return fail(instance, "The step must start where the last one ended, at %.3f s.", state->values[0]);
    if (!(step_s >= 0)) return fail(instance, "A step of %g s is not possible.", step_s);
    /* EnergyPlus takes one step more than each warm-up day has. */
    if (!(time_s + !ATTACHED * step_s - state->origin_s <= END_S + TOLERANCE_S))
        return fail(instance, "The step passes the end of the calendar, after %.0f s.", END_S);
    state->values[0] = time_s + step_s;
    live(state, NULL, state->values[0], state->plan);
    /* EnergyPlus applies outputs in the step after, so stay one step ahead of it. */
    if (ATTACHED) live(state, NULL, state->values[0] + step_s, state->plan);
    return OK;
}

static int is_parameter(unsigned reference) { return reference >= 1 && reference <= PARAMETERS; }

static int get(Instance *instance, unsigned reference, int whole, double *value) {
    if (!instance) return FAILED;
    if (reference >= VALUES || is_parameter(reference) != whole)
        return fail(instance, "No variable of this type has the value reference %.0f.", reference);
    if (settle(instance)) return FAILED;
    *value = instance->state.values[reference];
    return OK;
}

static int set(Instance *instance, unsigned reference, int whole, double value) {
    if (whole && is_parameter(reference)) {
        REQUIRE(INSTANTIATED | INITIALISING, "Setting a parameter");
        if (value < 0 || value > HIGHEST[reference - 1])
            return fail(instance, "This parameter must be from 0 to %.0f.", HIGHEST[reference - 1]);
    } else {
        REQUIRE(INSTANTIATED | INITIALISING | STEPPING, "Setting an input");
        if (whole || reference < FIRST_INPUT || reference >= FIRST_OUTPUT)
            return fail(instance, "No input of this type has the value reference %.0f.", reference);
        if (!isfinite(value)) return fail(instance, "The input with the value reference %.0f is NaN or infinite.", reference);
    }
    instance->state.values[reference] = value;
    instance->state.is_stale = instance->state.mode == INITIALISING;
    return OK;
}

/* FMI 3.0 passes one more argument, which a function may ignore on these platforms. */
#define ACCESSORS(getter, setter, Type, whole) \
    EXPORT int getter(Instance *instance, const unsigned *references, size_t count, Type *values) { \
        for (size_t index = 0; index < count; index++) { \
            double value = 0; \
            if (get(instance, references[index], whole, &value)) return FAILED; \
            values[index] = (Type)value; \
        } \
        return OK; \
    } \
    EXPORT int setter(Instance *instance, const unsigned *references, size_t count, const Type *values) { \
        for (size_t index = 0; index < count; index++) \
            if (set(instance, references[index], whole, values[index])) return FAILED; \
        return OK; \
    }

#define NO_VARIABLES(name) \
    EXPORT int name(Instance *instance, const unsigned *, size_t count) { \
        return count ? fail(instance, "This FMU has no variable of that type.", 0) : OK; \
    }

#define UNSUPPORTED(name) \
    EXPORT int name(Instance *instance) { return fail(instance, #name " is not supported.", 0); }

#define SAVED_STATES(Get, Set, Free, Size, Serialize, Deserialize) \
    EXPORT int Get(Instance *instance, State **saved) { \
        if (!instance || !saved || (!*saved && !(*saved = malloc(sizeof(State))))) return fail(instance, "Cannot save the state.", 0); \
        memcpy(*saved, &instance->state, sizeof(State)); \
        return OK; \
    } \
    EXPORT int Set(Instance *instance, const State *saved) { \
        if (!instance || !saved) return fail(instance, "There is no state to restore.", 0); \
        memcpy(&instance->state, saved, sizeof(State)); \
        return OK; \
    } \
    EXPORT int Free(Instance *, State **saved) { \
        if (saved) free(*saved), *saved = NULL; \
        return OK; \
    } \
    EXPORT int Size(Instance *, const State *, size_t *size) { return *size = sizeof(State), OK; } \
    EXPORT int Serialize(Instance *instance, const State *saved, char *bytes, size_t size) { \
        if (!saved || size < sizeof(State)) return fail(instance, "A state needs %.0f bytes.", sizeof(State)); \
        memcpy(bytes, saved, sizeof(State)); \
        return OK; \
    } \
    EXPORT int Deserialize(Instance *instance, const char *bytes, size_t size, State **saved) { \
        if (size != sizeof(State) || memcmp(bytes, GUID, sizeof GUID)) return fail(instance, "That state is not this FMU's.", 0); \
        if (!(*saved = malloc(size))) return fail(instance, "Out of memory.", 0); \
        memcpy(*saved, bytes, size); \
        return OK; \
    }
