package io.evenkeel.control.split;

import io.evenkeel.control.membership.Member;

/** One endpoint's CPU against its requests, as fading means and covariances. CPU is upkeep plus a cost for each request. */
final class RequestCost {
    private static final int LEAST_REPORTS = 6;

    /** However much upkeep is supposed, this part of its CPU is left for its requests. */
    private static final double LEAST_WORK = 0.2;

    private final Member member;

    private int reports;
    private double weight;
    private double rps;
    private double cpu;
    private double rpsVariance;
    private double cpuVariance;
    private double covariance;

    RequestCost(Member member) {
        this.member = member;
    }

    void add(double nextRps, double nextCpu) {
        reports = Math.min(reports + 1, LEAST_REPORTS);
        weight = Averages.MEMORY * weight + 1;
        double part = 1 / weight;
        double dr = nextRps - rps;
        double dc = nextCpu - cpu;
        rps += part * dr;
        cpu += part * dc;
        rpsVariance = (1 - part) * (rpsVariance + part * dr * dr);
        cpuVariance = (1 - part) * (cpuVariance + part * dc * dc);
        covariance = (1 - part) * (covariance + part * dr * dc);
    }

    boolean isKnown() {
        return reports == LEAST_REPORTS && rps > 0 && cpu > 0;
    }

    /** Its host, or if that has no name, its address. */
    String machine() {
        return member.host().isEmpty() ? member.address().toString() : member.host();
    }

    double logCost(double upkeep) {
        return Math.log(work(upkeep) / rps);
    }

    /** The variance of {@link #logCost} that comes from noise in its reports. */
    double noise(double upkeep) {
        double cost = work(upkeep) / rps;
        double residual = Math.max(0, cpuVariance - 2 * cost * covariance + cost * cost * rpsVariance);
        return residual / Math.pow(work(upkeep), 2) / (weight - 1);
    }

    /** Whether its traffic has varied enough to tell upkeep from requests. */
    boolean showsUpkeep() {
        return weight >= 2 * LEAST_REPORTS
                && covariance > 0
                && covariance * covariance > 0.8 * rpsVariance * cpuVariance;
    }

    // Both figures are noisy, so the true line lies between the regression of each on the other.

    double leastUpkeep() {
        return cpu - cpuVariance / covariance * rps;
    }

    double mostUpkeep() {
        return cpu - covariance / rpsVariance * rps;
    }

    private double work(double upkeep) {
        return Math.max(cpu - upkeep, LEAST_WORK * cpu);
    }
}
