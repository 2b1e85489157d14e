<?xml version="1.0" encoding="UTF-8"?>
{% macro typed(v) %}
{% if v.unit %} unit="{{ v.unit }}"{% endif %}{% if v.unit == "K" %} relativeQuantity="true"{% endif %}
{% if v.highest %} min="0" max="{{ v.highest }}"{% endif %}{% if v.start is not none %} start="{{ v.start }}"{% endif %}
{% endmacro %}
<fmiModelDescription fmiVersion="{{ fmi }}.0" modelName="{{ name }}" description="{{ description }}"
  generationTool="{{ tool }}" variableNamingConvention="flat"
{% if fmi == 1 %}
  modelIdentifier="{{ identifier }}" guid="{{ guid }}" numberOfContinuousStates="0" numberOfEventIndicators="0">
{% elif fmi == 2 %}
  guid="{{ guid }}">
  <CoSimulation modelIdentifier="{{ identifier }}" canHandleVariableCommunicationStepSize="true"
    canNotUseMemoryManagementFunctions="true" canGetAndSetFMUstate="true" canSerializeFMUstate="true"/>
{% else %}
  instantiationToken="{{ guid }}">
  <CoSimulation modelIdentifier="{{ identifier }}" canHandleVariableCommunicationStepSize="true"
    canGetAndSetFMUState="true" canSerializeFMUState="true"/>
{% endif %}
{% if fmi > 1 %}
  <UnitDefinitions>
{% for unit, base in units.items() %}
    <Unit name="{{ unit }}"><BaseUnit{{ base | xmlattr }}/></Unit>
{% endfor %}
  </UnitDefinitions>
  <LogCategories><Category name="logStatusError"/></LogCategories>
{% endif %}
  <DefaultExperiment startTime="0" stopTime="{{ stop_s }}"{% if fmi > 1 %} stepSize="600"{% endif %}/>
  <ModelVariables>
{% if fmi == 3 %}
    <Float64 name="time" valueReference="0" causality="independent" variability="continuous" unit="s"/>
{% endif %}
{% for v in variables %}
{% set whole = v.causality == "parameter" %}
{% set common = {"name": v.name, "valueReference": v.reference, "description": v.description,
  "causality": "internal" if whole and fmi == 1 else v.causality,
  "variability": "continuous" if not whole else "parameter" if fmi == 1 else "fixed"} %}
{% if fmi == 3 %}
    <{{ "Int32" if whole else "Float64" }}{{ common | xmlattr }}{{ typed(v) }}/>
{% else %}
    <ScalarVariable{{ common | xmlattr }}><{{ "Integer" if whole else "Real" }}{{ typed(v) }}/>
{%- if fmi == 1 and v.causality == "output" %}<DirectDependency/>{% endif %}</ScalarVariable>
{% endif %}
{% endfor %}
  </ModelVariables>
{% if fmi == 1 %}
  <Implementation>
    <CoSimulation_StandAlone><Capabilities canHandleVariableCommunicationStepSize="true" canHandleEvents="true"
      canNotUseMemoryManagementFunctions="true"/></CoSimulation_StandAlone>
  </Implementation>
{% else %}
  <ModelStructure>
{# Outputs change only in a step, but their first values may depend on anything. #}
{% for tag, dependencies in (("Output", {"dependencies": ""}), ("InitialUnknown", {})) %}
{% if fmi == 2 %}
    <{{ tag }}s>
{% endif %}
{% for v in variables %}
{% if v.causality == "output" and fmi == 2 %}
      <Unknown index="{{ loop.index }}"{{ dependencies | xmlattr }}/>
{% elif v.causality == "output" %}
    <{{ tag }} valueReference="{{ v.reference }}"{{ dependencies | xmlattr }}/>
{% endif %}
{% endfor %}
{% if fmi == 2 %}
    </{{ tag }}s>
{% endif %}
{% endfor %}
  </ModelStructure>
{% endif %}
</fmiModelDescription>
