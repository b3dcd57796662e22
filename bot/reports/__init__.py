"""The results of lookups: releases, upgrades, risks, features and fleets."""
