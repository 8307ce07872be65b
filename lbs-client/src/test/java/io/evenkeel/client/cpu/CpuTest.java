package io.evenkeel.client.cpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Most tests read files laid out as the kernel's are, under a root of their own. */
class CpuTest {
    /** Beyond the largest pid that Linux gives, so it has no real descendants. */
    private static final long PID = 5_000_000;

    private static final String PROC = "proc/" + PID + "/";
    private static final String V2_MOUNT = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw\n";

    @TempDir
    private Path root;

    private long now;

    @BeforeEach
    void eightProcessors() throws IOException {
        write("sys/devices/system/cpu/online", "0-7\n");
        write(PROC + "status", "Name:\tserver\nCpus_allowed_list:\t0-255\n");
        stat("S", 0, 4242);
    }

    @Test
    void aVersion2GroupIsMeasuredAgainstTheTightestQuotaAboveIt() throws IOException {
        write("cg/pod/cgroup.procs", "");
        write("cg/pod/cpu.max", "50000 100000\n");
        write("cg/pod/app/cpu.max", "max 100000\n");
        write("cg/pod/app/cpu.stat", "usage_usec 1000000\nuser_usec 900000\n");
        CpuMeter meter = meter(Cgroup.at(root, root.resolve("cg/pod/app")));
        assertThat(meter.read()).isNull();

        write("cg/pod/app/cpu.stat", "usage_usec 1250000\nuser_usec 900000\n");
        assertThat(aSecondLater(meter)).isEqualTo(0.5);

        write("cg/pod/cpu.max", "100000 100000\n");
        write("cg/pod/app/cpu.stat", "usage_usec 1500000\nuser_usec 900000\n");
        assertThat(aSecondLater(meter)).as("after a resize").isEqualTo(0.25);
    }

    @Test
    void aVersion1GroupIsFoundUnderEachOfItsControllers() throws IOException {
        write("cg/cpu/app/cpu.stat", "nr_periods 0\n");
        write("cg/cpu/app/cpu.cfs_quota_us", "150000\n");
        write("cg/cpu/app/cpu.cfs_period_us", "100000\n");
        write("cg/cpuacct/app/cpuacct.usage", "7000000000\n");
        write("cg/cpuset/app/cpuset.effective_cpus", "0-1,4\n");

        for (String controller : new String[] {"cpu", "cpuacct"}) {
            Cgroup group = Cgroup.at(root, root.resolve("cg/" + controller + "/app"));
            assertThat(group.used()).hasSeconds(7);
            assertThat(group.limit().cores()).isEqualTo(1.5);
        }

        write("cg/cpu/app/cpu.cfs_quota_us", "-1\n");
        assertThat(Cgroup.at(root, root.resolve("cg/cpu/app")).limit().cores()).isEqualTo(3);
    }

    @Test
    void aGroupEndsWithItsLastProcess() throws IOException {
        write("v2/cpu.stat", "usage_usec 1\n");
        write("v2/cgroup.events", "populated 1\nfrozen 0\n");
        write("v1/cpuacct.usage", "1\n");
        write("v1/cgroup.procs", "");
        write("v1/child/cgroup.procs", "17\n");
        Cgroup v2 = Cgroup.at(root, root.resolve("v2"));
        Cgroup v1 = Cgroup.at(root, root.resolve("v1"));
        assertThat(new Cgroup[] {v1, v2}).allMatch(Cgroup::isAlive);

        write("v2/cgroup.events", "populated 0\nfrozen 0\n");
        write("v1/child/cgroup.procs", "");

        assertThat(new Cgroup[] {v1, v2}).noneMatch(Cgroup::isAlive);
    }

    @Test
    void aGroupWhoseProcessesAreHiddenLivesUntilItIsRemoved() throws IOException {
        write("v1/cpuacct.usage", "1\n");
        write("v1/cgroup.procs", "");
        Cgroup group = Cgroup.at(root, root.resolve("v1"));
        assertThat(group.isAlive()).isTrue();

        Files.delete(root.resolve("v1/cpuacct.usage"));

        assertThat(group.isAlive()).isFalse();
    }

    @Test
    void aGroupsInstanceChangesWithItsMainProcessAndNotWithItsWorkers() throws IOException {
        write("unit/cpu.stat", "usage_usec 1\n");
        write("unit/cgroup.procs", started(PID - 1, 5000));
        write("unit/main/cgroup.procs", started(PID, 4242) + started(PID + 1, 4242));
        Cgroup group = Cgroup.at(root, root.resolve("unit"));
        String first = group.instance();

        Files.delete(root.resolve("proc/" + (PID - 1) + "/stat"));
        write("unit/cgroup.procs", (PID - 1) + "\n" + started(PID - 2, 6000));
        assertThat(group.instance()).isEqualTo(first).isEqualTo(new ProcessTree(root, PID).instance());
        assertThat(Cgroup.at(root, root.resolve("unit")).instance())
                .as("to another agent")
                .isEqualTo(first);

        write("unit/cgroup.procs", started(ProcessHandle.current().pid(), 1));
        write("unit/main/cgroup.procs", started(PID, 7000));
        assertThat(group.instance()).isNotEqualTo(first).isEqualTo(new ProcessTree(root, PID).instance());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aGroupWhoseProcessesAreHiddenIsAnotherInstanceOnceItIsMadeAnew() throws IOException {
        write("app/cpu.stat", "usage_usec 1\n");
        write("app/cgroup.procs", "0\n0\n");
        Cgroup group = Cgroup.at(root, root.resolve("app"));
        String first = group.instance();
        write("app/cpu.stat", "usage_usec 2\n");
        assertThat(group.instance()).isNotEmpty().isEqualTo(first);

        Files.move(root.resolve("app"), root.resolve("removed"));
        write("app/cpu.stat", "usage_usec 1\n");

        assertThat(group.instance()).isNotEmpty().isNotEqualTo(first);
    }

    @Test
    void anotherFolderIsNoGroup() {
        assertThatIOException().isThrownBy(() -> Cgroup.at(root, root)).withMessageContaining("neither cpu.stat");
    }

    @Test
    void aProcessWithNoQuotaMayUseTheProcessorsThatExist() throws IOException {
        CpuMeter meter = meter(new ProcessTree(root, PID));
        assertThat(meter.read()).isNull();

        stat("R", 200, 4242);
        assertThat(aSecondLater(meter)).isEqualTo(0.25);

        stat("R", 100, 4242);
        assertThat(aSecondLater(meter)).as("a total that fell").isNull();
    }

    @Test
    void aProcessInAnotherContainerHasTheQuotaThatItSeesItself() throws IOException {
        write("proc/self/mountinfo", V2_MOUNT);
        write("sys/fs/cgroup/cpu.max", "10000 100000\n");
        write(PROC + "cgroup", "0::/../app\n");
        write(PROC + "mountinfo", V2_MOUNT.replace(" / ", " /../app "));
        write(PROC + "root/sys/fs/cgroup/cpu.max", "200000 100000\n");

        assertThat(new ProcessTree(root, PID).limit().cores()).isEqualTo(2);
    }

    @Test
    void onAHybridHostTheQuotaIsVersion1s() throws IOException {
        write("proc/self/mountinfo", V2_MOUNT + "36 24 0:31 /docker/x /v1 rw - cgroup cgroup rw,cpu,cpuacct\n");
        write(PROC + "cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/x\n0::/\n");
        write("v1/cpu.cfs_quota_us", "25000\n");
        write("v1/cpu.cfs_period_us", "100000\n");

        assertThat(new ProcessTree(root, PID).limit().cores()).isEqualTo(0.25);
    }

    @Test
    void aVersion2GroupWithoutTheCpusetControllerHasItsAncestorsProcessors() throws IOException {
        write("cg/slice/cgroup.procs", "");
        write("cg/slice/cpuset.cpus.effective", "2-3\n");
        write("cg/slice/app/cpu.stat", "usage_usec 1\n");

        assertThat(Cgroup.at(root, root.resolve("cg/slice/app")).limit()).isEqualTo(CpuLimit.of(2));
    }

    @Test
    void onAHybridHostAVersion2FolderHasTheQuotaOfItsNamesake() throws IOException {
        write("cg/unified/app/cpu.stat", "usage_usec 1\n");
        write("cg/cpu/app/cpu.cfs_quota_us", "50000\n");
        write("cg/cpu/app/cpu.cfs_period_us", "100000\n");

        assertThat(Cgroup.at(root, root.resolve("cg/unified/app")).limit()).isEqualTo(CpuLimit.of(0.5));
    }

    @Test
    void theProcessorsAreThoseThatAnyThreadMayRunOn() throws IOException {
        write(PROC + "status", "Cpus_allowed_list:\t0\n");
        write(PROC + "task/1/status", "Cpus_allowed_list:\t0-1\n");
        write(PROC + "task/2/status", "Cpus_allowed_list:\t7-9\n");
        write("unit/cpu.stat", "usage_usec 1\n");
        write("unit/cgroup.procs", PID + "\n");

        assertThat(new ProcessTree(root, PID).limit()).isEqualTo(CpuLimit.of(3));
        assertThat(Cgroup.at(root, root.resolve("unit")).limit()).isEqualTo(CpuLimit.of(3));
    }

    @Test
    void aMountIsFoundByItsEscapedNameAndTheOneWithMostAncestorsIsTaken() throws IOException {
        String narrow = V2_MOUNT.replace(" / /sys/fs/cgroup ", " /a\\134x2db/app /own\\040group ");
        write(PROC + "cgroup", "0::/a\\x2db/app\n");
        write("own group/cpu.max", "200000 100000\n");
        write("proc/self/mountinfo", narrow);
        assertThat(new ProcessTree(root, PID).limit()).isEqualTo(CpuLimit.of(2));

        write("sys/fs/cgroup/a\\x2db/cgroup.procs", "");
        write("sys/fs/cgroup/a\\x2db/cpu.max", "100000 100000\n");
        write("sys/fs/cgroup/a\\x2db/app/cpu.max", "200000 100000\n");
        write("proc/self/mountinfo", narrow + V2_MOUNT);
        assertThat(new ProcessTree(root, PID).limit()).isEqualTo(CpuLimit.of(1));
    }

    @Test
    void aLimitThatASidecarCannotReadIsInDoubtUnlessItIsGiven() throws IOException {
        write("proc/self/mountinfo", V2_MOUNT);
        write(PROC + "cgroup", "0::/../app\n");
        write(PROC + "mountinfo", V2_MOUNT.replace(" / ", " /../app "));
        ProcessTree process = new ProcessTree(root, PID);
        CpuMeter told = new CpuMeter(process, OptionalDouble.of(2), () -> now++);

        assertThat(process.limit().cores()).isEqualTo(8);
        assertThat(process.limit().doubt()).get().asString().contains("/../app");
        assertThat(told.read()).isNull();
        assertThat(told.read().limit()).isEqualTo(CpuLimit.of(2));
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theTimeOfARealChildThatNobodyWaitsForIsKept() throws Exception {
        Process parent =
                new ProcessBuilder("sh", "-c", "sh -c '(while :; do :; done) & wait' & exec sleep 600").start();
        ProcessTree tree = new ProcessTree(Path.of("/"), parent.pid());
        List<ProcessHandle> family = List.of();
        try {
            await().atMost(Duration.ofMinutes(1)).until(() -> tree.used().toMillis() >= 100);
            family = parent.descendants().toList();
            Duration before = tree.used();

            parent.children().forEach(ProcessHandle::destroyForcibly);
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> parent.descendants().count() <= 1);

            assertThat(tree.used()).isGreaterThanOrEqualTo(before);
        } finally {
            Stream.concat(family.stream(), parent.descendants()).forEach(ProcessHandle::destroyForcibly);
            parent.destroyForcibly().waitFor();
        }
    }

    @Test
    void aZombieAndAnHeirToTheNumberAreNotTheProcess() throws IOException {
        ProcessTree process = new ProcessTree(root, PID);
        assertThat(process.isAlive()).isTrue();

        stat("Z", 0, 4242);
        assertThat(process.isAlive()).isFalse();

        stat("S", 0, 9999);
        assertThat(process.isAlive()).isFalse();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theWorkOfARealProcessesChildCounts() throws Exception {
        Process parent = new ProcessBuilder("sh", "-c", "sh -c 'while :; do :; done' & wait").start();
        ProcessTree tree = new ProcessTree(Path.of("/"), parent.pid());
        try {
            await().atMost(Duration.ofMinutes(1)).until(() -> tree.used().toMillis() >= 100);
            assertThat(tree.limit().cores()).isPositive().isFinite();
        } finally {
            parent.descendants().forEach(ProcessHandle::destroyForcibly);
            parent.destroyForcibly().waitFor();
        }
        assertThat(tree.isAlive()).isFalse();
    }

    private CpuMeter meter(CpuAccount account) {
        return new CpuMeter(account, OptionalDouble.empty(), () -> now);
    }

    private Double aSecondLater(CpuMeter meter) throws IOException {
        now += 1_000_000_000;
        CpuMeter.Usage usage = meter.read();
        return usage == null ? null : usage.fraction();
    }

    /** Returns the process's line in {@code cgroup.procs}. */
    private String started(long pid, long startedAt) throws IOException {
        stat(pid, "S", 0, startedAt);
        return pid + "\n";
    }

    private void stat(String state, long ticks, long startedAt) throws IOException {
        stat(PID, state, ticks, startedAt);
    }

    private void stat(long pid, String state, long ticks, long startedAt) throws IOException {
        write(
                "proc/" + pid + "/stat",
                "%d (a) b (c) %s 1 1 1 0 -1 0 9 9 9 9 %d %d 0 0 20 0 1 0 %d 1000 100\n"
                        .formatted(pid, state, ticks / 2, ticks / 2, startedAt));
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
        // Every group has this file.
        if (file.matches(".*/cpu\\.(max|cfs_quota_us)")
                && Files.notExists(root.resolve(file).resolveSibling("cgroup.procs"))) {
            Files.createFile(root.resolve(file).resolveSibling("cgroup.procs"));
        }
    }
}
