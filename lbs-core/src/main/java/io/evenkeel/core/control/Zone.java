package io.evenkeel.core.control;

import static io.evenkeel.core.control.Numbers.clamp;

import java.util.List;

/** One zone's endpoints, and what they say about the traffic that reaches it. */
final class Zone {
    /** A wrong reporter can pull its zone's figures by no more than an endpoint with twice the traffic would. */
    private static final double REACH = 0.7;

    private static final double MAX_ERROR = 1.5;

    /** Spill moves every client of a zone at once, so it is steered more gently than one endpoint's weight. */
    private static final double GENTLENESS = 0.7;

    private final ErrorFilter filter = new ErrorFilter(false);
    private final Gain gain = new Gain(false);

    List<Member> members = List.of();

    /** Requests for each unit of weight, or failing that load. NaN if no endpoint is measured. */
    double trafficPerWeight(boolean byRequests, Sample sample) {
        sample.clear();
        for (Member member : members) {
            Reading reading = member.reading;
            if (member.isMeasured() && !byRequests) {
                sample.add(reading.busy - reading.under);
            } else if (member.isMeasured() && !Double.isNaN(reading.rps)) {
                sample.add(Math.log(Math.max(reading.rps, 1e-9)) - reading.under);
            }
        }
        return Math.exp(sample.robustMean(REACH));
    }

    /** The weight that its reports were measured under. */
    double weight() {
        double total = 0;
        for (Member member : members) {
            total += Math.exp(member.isMeasured() ? member.reading.under : member.applied);
        }
        return total;
    }

    boolean countsRequests() {
        boolean measured = false;
        for (Member member : members) {
            if (member.isMeasured() && !Double.isNaN(member.reading.rps)) {
                return true;
            }
            measured |= member.isMeasured();
        }
        return !measured;
    }

    /** Its mean level, as it would be were all warm; {@code whole} includes queues and failures. */
    double level(boolean whole, Sample sample) {
        sample.clear();
        for (Member member : members) {
            if (member.isMeasured()) {
                double level = whole ? member.reading.level : member.reading.busy;
                sample.add(member.isWarm() ? level : level - Math.log(member.warmth()));
            }
        }
        return sample.robustMean(REACH);
    }

    /** The part of a relative error in its estimated demand to act on now. */
    double correct(double error, double fleetNoise) {
        if (members.stream().noneMatch(Member::isFresh)) {
            return 0;
        }
        double bounded = clamp(error, -MAX_ERROR, MAX_ERROR);
        double passed = filter.pass(bounded, 0, fleetNoise / Math.sqrt(members.size()));
        return GENTLENESS * gain.next(passed, filter.noise(), 0) * passed;
    }

    void carry(Checkpoint checkpoint) {
        members = checkpoint.members(members);
        filter.carry(checkpoint);
        gain.carry(checkpoint);
    }
}
