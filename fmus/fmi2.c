/* FMI 2.0 for co-simulation. */

#include "shim.h"

enum { CO_SIMULATION = 1 };
typedef void (*Logger)(void *, const char *, int, const char *, const char *, ...);
typedef struct {
    Logger logger;
    void *allocate, *release, *step_finished, *environment;
} Callbacks;

static void log_error(const Instance *instance, const char *message) {
    ((Logger)instance->logger)(instance->environment, instance->name, FAILED, "logStatusError", message);
}

EXPORT const char *fmi2GetTypesPlatform(void) { return "default"; }
EXPORT const char *fmi2GetVersion(void) { return "2.0"; }
EXPORT int fmi2SetDebugLogging(Instance *) { return OK; }

EXPORT Instance *fmi2Instantiate(const char *name, int type, const char *guid, const char *, const Callbacks *callbacks) {
    if (!callbacks || type != CO_SIMULATION) return NULL;
    return instantiate(name, guid, (void (*)(void))callbacks->logger, callbacks->environment);
}

EXPORT int fmi2SetupExperiment(Instance *instance, int, double, double start_s) { return set_start(instance, start_s); }
EXPORT int fmi2EnterInitializationMode(Instance *instance) { return enter_initialisation(instance); }
EXPORT int fmi2ExitInitializationMode(Instance *instance) { return exit_initialisation(instance); }
EXPORT int fmi2DoStep(Instance *instance, double time_s, double step_s) { return do_step(instance, time_s, step_s); }
EXPORT int fmi2Terminate(Instance *instance) { return terminate(instance); }
EXPORT int fmi2Reset(Instance *instance) { return reset(instance); }
EXPORT void fmi2FreeInstance(Instance *instance) { free(instance); }

ACCESSORS(fmi2GetReal, fmi2SetReal, double, 0)
ACCESSORS(fmi2GetInteger, fmi2SetInteger, int, 1)
SAVED_STATES(fmi2GetFMUstate, fmi2SetFMUstate, fmi2FreeFMUstate, fmi2SerializedFMUstateSize, fmi2SerializeFMUstate,
             fmi2DeSerializeFMUstate)
NO_VARIABLES(fmi2GetBoolean) NO_VARIABLES(fmi2SetBoolean) NO_VARIABLES(fmi2GetString) NO_VARIABLES(fmi2SetString)
UNSUPPORTED(fmi2SetRealInputDerivatives) UNSUPPORTED(fmi2GetRealOutputDerivatives)
UNSUPPORTED(fmi2GetDirectionalDerivative) UNSUPPORTED(fmi2CancelStep) UNSUPPORTED(fmi2GetStatus)
UNSUPPORTED(fmi2GetRealStatus) UNSUPPORTED(fmi2GetIntegerStatus) UNSUPPORTED(fmi2GetBooleanStatus)
UNSUPPORTED(fmi2GetStringStatus)
