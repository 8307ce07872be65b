<configuration>
  <contextListener class="ch.qos.logback.classic.jul.LevelChangePropagator"/>

  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>

  <logger name="io.evenkeel" level="${EVENKEEL_LOG_LEVEL:-INFO}"/>
  <!-- These print a stack trace for every attempt to reconnect. We log an outage once, in words. -->
  <logger name="org.apache.zookeeper" level="OFF"/>
  <logger name="org.apache.curator" level="OFF"/>
  <logger name="io.fabric8" level="OFF"/>
  <logger name="io.etcd" level="ERROR"/>

  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
