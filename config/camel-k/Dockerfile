# From the top of the checkout, after make build:
#   docker build -f config/camel-k/Dockerfile -t serai:0.1.0-SNAPSHOT .
FROM eclipse-temurin:17-jre
COPY target/serai /opt/serai
ENV SERAI_CONFIG=/etc/serai SERAI_DATA=/tmp/serai SERAI_HTTP_HOST=0.0.0.0
USER 1000
EXPOSE 8080
ENTRYPOINT ["/opt/serai/bin/serai", "run"]
