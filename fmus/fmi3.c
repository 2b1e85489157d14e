/* FMI 3.0 for co-simulation. The standard wants every function exported, used or not. */

#include "shim.h"

typedef void (*Logger)(void *, int, const char *, const char *);

static void log_error(const Instance *instance, const char *message) {
    ((Logger)instance->logger)(instance->environment, FAILED, "logStatusError", message);
}

EXPORT const char *fmi3GetVersion(void) { return "3.0"; }
EXPORT int fmi3SetDebugLogging(Instance *) { return OK; }
EXPORT Instance *fmi3InstantiateModelExchange(void) { return NULL; }
EXPORT Instance *fmi3InstantiateScheduledExecution(void) { return NULL; }

EXPORT Instance *fmi3InstantiateCoSimulation(
    const char *name, const char *token, const char *, bool, bool, bool, bool, const unsigned *, size_t,
    void *environment, Logger logger
) {
    return instantiate(name, token, (void (*)(void))logger, environment);
}

EXPORT int fmi3EnterInitializationMode(Instance *instance, bool, double, double start_s) {
    return set_start(instance, start_s) ? FAILED : enter_initialisation(instance);
}

EXPORT int fmi3DoStep(
    Instance *instance, double time_s, double step_s, bool, bool *event, bool *stop, bool *early, double *reached_s
) {
    int status = do_step(instance, time_s, step_s);
    *event = *stop = *early = false;
    *reached_s = status ? time_s : time_s + step_s;
    return status;
}

EXPORT int fmi3ExitInitializationMode(Instance *instance) { return exit_initialisation(instance); }
EXPORT int fmi3Terminate(Instance *instance) { return terminate(instance); }
EXPORT int fmi3Reset(Instance *instance) { return reset(instance); }
EXPORT void fmi3FreeInstance(Instance *instance) { free(instance); }

ACCESSORS(fmi3GetFloat64, fmi3SetFloat64, double, 0)
ACCESSORS(fmi3GetInt32, fmi3SetInt32, int32_t, 1)
SAVED_STATES(fmi3GetFMUState, fmi3SetFMUState, fmi3FreeFMUState, fmi3SerializedFMUStateSize, fmi3SerializeFMUState,
             fmi3DeserializeFMUState)

NO_VARIABLES(fmi3GetFloat32) NO_VARIABLES(fmi3GetInt8) NO_VARIABLES(fmi3GetUInt8) NO_VARIABLES(fmi3GetInt16)
NO_VARIABLES(fmi3GetUInt16) NO_VARIABLES(fmi3GetUInt32) NO_VARIABLES(fmi3GetInt64) NO_VARIABLES(fmi3GetUInt64)
NO_VARIABLES(fmi3GetBoolean) NO_VARIABLES(fmi3GetString) NO_VARIABLES(fmi3GetBinary) NO_VARIABLES(fmi3GetClock)
NO_VARIABLES(fmi3SetFloat32) NO_VARIABLES(fmi3SetInt8) NO_VARIABLES(fmi3SetUInt8) NO_VARIABLES(fmi3SetInt16)
NO_VARIABLES(fmi3SetUInt16) NO_VARIABLES(fmi3SetUInt32) NO_VARIABLES(fmi3SetInt64) NO_VARIABLES(fmi3SetUInt64)
NO_VARIABLES(fmi3SetBoolean) NO_VARIABLES(fmi3SetString) NO_VARIABLES(fmi3SetBinary) NO_VARIABLES(fmi3SetClock)

UNSUPPORTED(fmi3EnterEventMode) UNSUPPORTED(fmi3GetNumberOfVariableDependencies)
UNSUPPORTED(fmi3GetVariableDependencies) UNSUPPORTED(fmi3GetDirectionalDerivative) UNSUPPORTED(fmi3GetAdjointDerivative)
UNSUPPORTED(fmi3EnterConfigurationMode) UNSUPPORTED(fmi3ExitConfigurationMode) UNSUPPORTED(fmi3GetIntervalDecimal)
UNSUPPORTED(fmi3GetIntervalFraction) UNSUPPORTED(fmi3GetShiftDecimal) UNSUPPORTED(fmi3GetShiftFraction)
UNSUPPORTED(fmi3SetIntervalDecimal) UNSUPPORTED(fmi3SetIntervalFraction) UNSUPPORTED(fmi3SetShiftDecimal)
UNSUPPORTED(fmi3SetShiftFraction) UNSUPPORTED(fmi3EvaluateDiscreteStates) UNSUPPORTED(fmi3UpdateDiscreteStates)
UNSUPPORTED(fmi3EnterContinuousTimeMode) UNSUPPORTED(fmi3CompletedIntegratorStep) UNSUPPORTED(fmi3SetTime)
UNSUPPORTED(fmi3SetContinuousStates) UNSUPPORTED(fmi3GetContinuousStateDerivatives) UNSUPPORTED(fmi3GetEventIndicators)
UNSUPPORTED(fmi3GetContinuousStates) UNSUPPORTED(fmi3GetNominalsOfContinuousStates)
UNSUPPORTED(fmi3GetNumberOfEventIndicators) UNSUPPORTED(fmi3GetNumberOfContinuousStates) UNSUPPORTED(fmi3EnterStepMode)
UNSUPPORTED(fmi3GetOutputDerivatives) UNSUPPORTED(fmi3ActivateModelPartition)
