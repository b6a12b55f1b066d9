from hypothesis import HealthCheck, settings

# Seeded, and with no deadline because a first call may compile.
settings.register_profile(
    "simcore",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("simcore")
