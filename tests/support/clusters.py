"""A real Dask cluster that no other machine can reach."""

from distributed import LocalCluster

LOOPBACK = "127.0.0.1"


def loopback_cluster(folder, workers, **options):
    """Its scheduler runs in this process. Given a host, Dask looks up no outside address."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host=LOOPBACK,
        protocol="tcp",
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(folder),
        **options,
    )
