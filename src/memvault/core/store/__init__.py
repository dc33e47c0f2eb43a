"""The disk: layout, settings, atomic files, locks, journals and caches."""
