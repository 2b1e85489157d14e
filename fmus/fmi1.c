/* FMI 1.0 for co-simulation. FMI(name) prefixes the model identifier. */

#include "shim.h"

typedef void (*Logger)(const void *, const char *, int, const char *, const char *, ...);
typedef struct {
    Logger logger;
    void *allocate, *release, *step_finished;
} Callbacks;

static void log_error(const Instance *instance, const char *message) {
    ((Logger)instance->logger)(instance, instance->name, FAILED, "error", message);
}

EXPORT const char *FMI(GetTypesPlatform)(void) { return "standard32"; }
EXPORT const char *FMI(GetVersion)(void) { return "1.0"; }
EXPORT int FMI(SetDebugLogging)(Instance *) { return OK; }

EXPORT Instance *FMI(InstantiateSlave)(
    const char *name, const char *guid, const char *, const char *, double, char, char, Callbacks callbacks, char
) {
    return instantiate(name, guid, (void (*)(void))callbacks.logger, NULL);
}

EXPORT int FMI(InitializeSlave)(Instance *instance, double start_s) {
    return set_start(instance, start_s) || enter_initialisation(instance) ? FAILED : exit_initialisation(instance);
}

EXPORT int FMI(DoStep)(Instance *instance, double time_s, double step_s) { return do_step(instance, time_s, step_s); }
EXPORT int FMI(TerminateSlave)(Instance *instance) { return terminate(instance); }
EXPORT int FMI(ResetSlave)(Instance *instance) { return reset(instance); }
EXPORT void FMI(FreeSlaveInstance)(Instance *instance) { free(instance); }

ACCESSORS(FMI(GetReal), FMI(SetReal), double, 0)
ACCESSORS(FMI(GetInteger), FMI(SetInteger), int, 1)
NO_VARIABLES(FMI(GetBoolean)) NO_VARIABLES(FMI(SetBoolean)) NO_VARIABLES(FMI(GetString)) NO_VARIABLES(FMI(SetString))
UNSUPPORTED(FMI(SetRealInputDerivatives)) UNSUPPORTED(FMI(GetRealOutputDerivatives)) UNSUPPORTED(FMI(CancelStep))
UNSUPPORTED(FMI(GetStatus)) UNSUPPORTED(FMI(GetRealStatus)) UNSUPPORTED(FMI(GetIntegerStatus))
UNSUPPORTED(FMI(GetBooleanStatus)) UNSUPPORTED(FMI(GetStringStatus))
