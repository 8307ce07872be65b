package io.evenkeel.control.evidence;

/**
 * Finds the fractions that a reporter measures less often than it reports, such as a GPU's use beside a fresh CPU. One that
 * has varied, and now stands exactly still while other figures move, is the earlier measurement sent again.
 */
final class SlowFigures {
    /** For each, how many more repeats are no news. */
    private int cpu;

    private int gpu;
    private int utilization;

    /** What is left of a round's {@code news}. Call it for each round that has any. */
    LoadFigures withoutResent(LoadFigures news, LoadFigures before) {
        cpu = left(cpu, news.cpu(), before.cpu());
        gpu = left(gpu, news.gpu(), before.gpu());
        utilization = left(utilization, news.utilization(), before.utilization());
        // A saturated CPU reads the same every time, and must be relieved.
        boolean oldCpu = cpu > 0 && news.cpu() == before.cpu() && news.cpu() < 1;
        boolean oldGpu = gpu > 0 && news.gpu() == before.gpu();
        boolean oldUtilization = utilization > 0 && news.utilization() == before.utilization();
        if (!oldCpu && !oldGpu && !oldUtilization) {
            return news;
        }
        return new LoadFigures(
                oldCpu ? Double.NaN : news.cpu(),
                oldGpu ? Double.NaN : news.gpu(),
                oldUtilization ? Double.NaN : news.utilization(),
                news.inflight(),
                news.rps(),
                news.eps());
    }

    private static int left(int left, double now, double before) {
        if (Double.isNaN(now) || Double.isNaN(before)) {
            return left;
        }
        return now == before ? Math.max(0, left - 1) : Evidence.RESENDS + 1;
    }
}
