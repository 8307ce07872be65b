<?xml version="1.0" encoding="UTF-8"?>
<!-- Apart from the build, because Armeria has its own copy of the xDS classes. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.evenkeel</groupId>
  <artifactId>armeria-peer</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>com.linecorp.armeria</groupId>
      <artifactId>armeria-xds</artifactId>
      <version>1.35.0</version>
    </dependency>
  </dependencies>
</project>
