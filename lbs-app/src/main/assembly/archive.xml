<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <componentDescriptors>
    <componentDescriptor>files.xml</componentDescriptor>
  </componentDescriptors>
  <files>
    <file>
      <source>${project.build.directory}/trimmed-libraries.jar</source>
      <outputDirectory>lib</outputDirectory>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <outputFileNameMapping>${artifact.groupId}.${artifact.artifactId}${dashClassifier?}.jar</outputFileNameMapping>
      <excludes>
        <!-- /metrics is text, and never protobuf. -->
        <exclude>io.prometheus:prometheus-metrics-exposition-formats</exclude>
        <!-- What is used of these is in trimmed-libraries.jar. -->
        <exclude>io.envoyproxy.controlplane:api</exclude>
        <exclude>com.google.api.grpc:proto-google-common-protos</exclude>
        <exclude>io.grpc:grpc-netty-shaded</exclude>
        <exclude>io.grpc:grpc-xds</exclude>
        <exclude>org.xerial.snappy:snappy-java</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
