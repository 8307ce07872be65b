# From the repository's root: docker build -f deploy/Dockerfile -t evenkeel .

# The jars hold the native libraries of every platform, so they are built once, on the builder's own.
FROM --platform=$BUILDPLATFORM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 mvn -B -q -Dquick -Dmaven.test.skip -DskipArchive -pl lbs-app -am package

# Not Alpine: Netty's epoll transport is built for glibc.
FROM eclipse-temurin:25-jre
COPY --from=build /source/lbs-app/target/dist/dist /opt/evenkeel
RUN ln -s /opt/evenkeel/bin/evenkeel /usr/local/bin/evenkeel \
 && useradd --uid 10001 --user-group --home-dir /var/lib/evenkeel --shell /usr/sbin/nologin evenkeel \
 && install -d -o evenkeel -g evenkeel /var/lib/evenkeel \
 && evenkeel prepare

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/evenkeel
# The rest of the container's memory is for network buffers, threads and code.
ENV EVENKEEL_JAVA_OPTS=-XX:MaxRAMPercentage=60
EXPOSE 18000 18001 18080
ENTRYPOINT ["evenkeel"]
# This refuses to start until it is told who may call: set EVENKEEL_ACCESS, EVENKEEL_TLS_CLIENT_CA or EVENKEEL_INSECURE.
CMD ["serve", "--xds=0.0.0.0:18000", "--reports=0.0.0.0:18001", "--http=0.0.0.0:18080"]
