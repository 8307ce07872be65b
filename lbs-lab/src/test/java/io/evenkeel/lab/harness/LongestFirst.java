package io.evenkeel.lab.harness;

import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.ClassOrdererContext;

/** Starts the longest classes first, so that none of them runs alone at the end. The others keep their order. */
public final class LongestFirst implements ClassOrderer {
    /** Those that mostly wait alternate with those that mostly work. */
    private static final List<String> LONGEST = List.of(
            "ZooKeeperFaultsIT",
            "RestartIT",
            "TroubleIT",
            "ClientReportsIT",
            "HeapIT",
            "EtcdFaultsIT",
            "ClusterSettingsIT",
            "ClosedLoopIT",
            "DnsProxiesIT",
            "UpgradeIT",
            "RecipesIT",
            "KubernetesIT",
            "KubeletIT",
            "ReleaseIT",
            "DrainIT",
            "DashboardIT",
            "AgentIT",
            "WeightsIT",
            "RollingUpdateIT",
            "StatusIT",
            "DemoIT",
            "FrequentChangesIT",
            "WalkthroughIT",
            "TakeoverIT",
            "AccessIT");

    @Override
    public void orderClasses(ClassOrdererContext context) {
        context.getClassDescriptors().sort(Comparator.comparingInt(test -> {
            int place = LONGEST.indexOf(test.getTestClass().getSimpleName());
            return place < 0 ? LONGEST.size() : place;
        }));
    }
}
