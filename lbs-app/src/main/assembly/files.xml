<component xmlns="http://maven.apache.org/ASSEMBLY-COMPONENT/2.2.0">
  <files>
    <file>
      <source>src/main/bin/evenkeel</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>../LICENSE</source>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>..</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>*.md</include>
        <include>docs/**</include>
        <include>deploy/**</include>
      </includes>
      <!-- These build from a checkout. -->
      <excludes>
        <exclude>deploy/Dockerfile</exclude>
        <exclude>deploy/compose/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
</component>
