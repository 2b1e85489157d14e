"""Everything that knows about EnergyPlus: its input files, its engine and its results."""
