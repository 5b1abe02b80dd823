# The PostGIS and pgRouting images are for amd64 only; this base and these packages are for arm64 too.
FROM postgres:18-trixie

RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-18-postgis-3 postgresql-18-pgrouting \
    && rm -rf /var/lib/apt/lists/*

COPY --chmod=755 postgis-entrypoint /usr/local/bin/
ENTRYPOINT ["postgis-entrypoint"]
CMD ["postgres"]
