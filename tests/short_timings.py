"""The `k8snotes` command with shorter leases and timeouts, so that tests of outages need not wait out the real ones."""

import pkgutil

from handlers.cli.app import main

# In seconds. They keep their order: a call to Redis times out within the grace that follows a lapsed lease.
TIMINGS = {
    "bot.store.clients:TIMEOUT": 2,
    "bot.store.leases:LEASE": 2.0,
    "bot.store.leases:GRACE": 4.0,
    "bot.store.catalogs:LEASE": 5,
    "bot.sync.run:_PATIENCE": 1,
    "handlers.server:_DRAIN": 6,
}

if __name__ == "__main__":
    for place, seconds in TIMINGS.items():
        pkgutil.resolve_name(place)  # This fails if the constant has been renamed.
        module, name = place.split(":")
        setattr(pkgutil.resolve_name(module), name, seconds)
    main()
