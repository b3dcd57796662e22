web: python -m handlers serve
worker: python -m handlers serve
