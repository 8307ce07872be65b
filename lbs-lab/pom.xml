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
    <jmh.version>1.37</jmh.version>
    <share.classes>false</share.classes>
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
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-inprocess</artifactId>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-util</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
      <version>2.2.2</version>
    </dependency>
    <dependency>
      <groupId>io.evenkeel</groupId>
      <artifactId>lbs-testkit</artifactId>
      <scope>compile</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <version>4.53.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.networknt</groupId>
      <artifactId>json-schema-validator</artifactId>
      <version>2.0.8</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.commonmark</groupId>
      <artifactId>commonmark</artifactId>
      <version>0.33.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- Appended, so that Error Prone stays on the path when the lint profile has put it there. -->
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <!-- Classes named *IT run the packaged product, so they come after `package`. -->
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.5.6</version>
        <configuration>
          <argLine>${short.lived.jvm} -XX:ReservedCodeCacheSize=240m -Xmx2g</argLine>
          <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
          <includeJUnit5Engines>junit-jupiter</includeJUnit5Engines>
          <systemPropertyVariables>
            <evenkeel.home>${project.basedir}/../lbs-app/target/dist/dist</evenkeel.home>
            <evenkeel.java.options>${short.lived.jvm}</evenkeel.java.options>
            <evenkeel.share.classes>${share.classes}</evenkeel.share.classes>
            <evenkeel.labs>${project.build.directory}/labs</evenkeel.labs>
          </systemPropertyVariables>
          <properties>
            <!-- Tests that mostly wait overlap with those that mostly work. CpuGate decides how many of these threads run. -->
            <configurationParameters>
              junit.jupiter.execution.parallel.enabled = true
              junit.jupiter.execution.parallel.mode.default = same_thread
              junit.jupiter.execution.parallel.mode.classes.default = concurrent
              junit.jupiter.execution.parallel.config.strategy = fixed
              junit.jupiter.execution.parallel.config.fixed.parallelism = 7
              junit.jupiter.execution.parallel.config.fixed.max-pool-size = 7
              junit.jupiter.testclass.order.default = io.evenkeel.lab.harness.LongestFirst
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

  <profiles>
    <!-- Saving the product's classes first pays over the whole suite, and not for a test or two. -->
    <profile>
      <id>whole-suite</id>
      <activation>
        <property>
          <name>!it.test</name>
        </property>
      </activation>
      <properties>
        <share.classes>true</share.classes>
      </properties>
    </profile>
    <!-- Writes down the class path for the `bench` script. -->
    <profile>
      <id>bench</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <version>3.8.1</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputFile>${project.build.directory}/bench.classpath</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
