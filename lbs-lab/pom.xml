<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.evenkeel</groupId>
    <artifactId>evenkeel</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>lbs-lab</artifactId>
  <description>Never shipped: tests of the built product with real processes and peers, and benchmarks.</description>

  <properties>
    <short.lived.jvm>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</short.lived.jvm>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.evenkeel</groupId>
      <artifactId>lbs-app</artifactId>
    </dependency>
    <!-- The harness waits on conditions in benchmarks too. -->
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.3.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- Classes named *IT run the packaged product, so they come after `package`. -->
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.5.6</version>
        <configuration>
          <argLine>${short.lived.jvm} -Xmx2g</argLine>
          <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
          <includeJUnit5Engines>junit-jupiter</includeJUnit5Engines>
          <systemPropertyVariables>
            <evenkeel.home>${project.basedir}/../lbs-app/target/dist/dist</evenkeel.home>
            <evenkeel.java.options>${short.lived.jvm}</evenkeel.java.options>
            <evenkeel.labs>${project.build.directory}/labs</evenkeel.labs>
          </systemPropertyVariables>
          <properties>
            <!-- Tests that mostly wait overlap with those that mostly work. -->
            <configurationParameters>
              junit.jupiter.execution.parallel.enabled = true
              junit.jupiter.execution.parallel.mode.default = same_thread
              junit.jupiter.execution.parallel.mode.classes.default = concurrent
              junit.jupiter.execution.parallel.config.strategy = fixed
              junit.jupiter.execution.parallel.config.fixed.parallelism = 3
              junit.jupiter.execution.parallel.config.fixed.max-pool-size = 3
            </configurationParameters>
          </properties>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
