"""Published presence models, and our own office routine, which is assembled from them."""

from occusim.models.presence import Page, PresenceModel, Routine
from occusim.models.published.rules import ONE_SOURCE, TWO_SOURCES
from occusim.models.schema import Provenance

_HOURS = "Working days and hours are the model's own, unless the scenario gives `arrive` and `leave`."


def _model(
    name: str, process: Page | Routine, citation: str, population: str, checks: str, *ours: str
) -> PresenceModel:
    source = Provenance(citation=citation, population=population, verification=checks, assumptions=ours)
    return PresenceModel(name=name, process=process, provenance=source)


def models() -> list[PresenceModel]:
    return [
        _model(
            "office-routine",
            Routine(
                day_spread_min=15,
                habit_spread_min=25,
                lunch_min=50,
                lunch_spread_min=10,
                break_min=12,
                team_size=16,
                home_days=1,
                absence_days=28,
            ),
            "occusim's own, with breaks after Reinhart 2001 and meetings after the LBNL Occupancy Simulator",
            "No field sample",
            "Every figure but those of the meetings is our assumption.",
            _HOURS,
        ),
        _model(
            "page-2008",
            Page(mobility=0.11, step_min=5),
            "Page et al. 2008, Energy and Buildings 40:83",
            "Private offices",
            TWO_SOURCES,
            "There are no long absences, for which no calibrated values were found.",
        ),
        _model(
            "wang-2005",
            Routine(stay_min=72.8, errand_min=42.6),
            "Wang, Federspiel and Rubinstein 2005, Energy and Buildings 37:121",
            "35 single offices in California",
            ONE_SOURCE,
            _HOURS,
        ),
        _model(
            "reinhart-2001",
            Routine(day_spread_min=15, even_spread=True, lunch_min=60, break_min=15),
            "Reinhart 2001, the Daysim documentation",
            "No field sample",
            ONE_SOURCE,
            _HOURS,
        ),
        _model(
            "lbnl-occupancy-simulator",
            Routine(
                day_spread_min=10,
                lunch_min=60,
                lunch_spread_min=5,
                stay_min=60,
                errand_min=25,
                indoors_share=0.8,
                team_size=16,
            ),
            "LBNL Occupancy Simulator, the defaults for staff",
            "No field sample",
            ONE_SOURCE,
            _HOURS,
            "Visits to other offices and outdoors are one errand, 25 minutes long so that the stated shares hold.",
            "16 people share a meeting room.",
        ),
    ]
