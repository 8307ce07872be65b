package io.evenkeel.control.law;

import io.evenkeel.api.Address;
import io.evenkeel.control.checkpoint.LearnedState;
import io.evenkeel.control.membership.Member;

/**
 * What is known of an endpoint, for whoever takes its place. Weights are logarithms on its pool's scale.
 *
 * @param usual its weight when it was last level and well
 * @param proven NaN if it never was level
 * @param heldShare if it was a suspect, the share that it was held to; otherwise 0
 * @param shedTo if it did no work, the weight that it was left with; otherwise NaN
 * @param drainedInstance if an operator drained it, the process that it was then; otherwise empty
 */
record Learned(
        Address address,
        String host,
        double usual,
        double proven,
        double heldShare,
        double shedTo,
        String drainedInstance,
        Upkeep upkeep) {

    static Learned of(Member member, double usual, double proven) {
        return new Learned(member.address(), member.host(), usual, proven, 0, Double.NaN, "", new Upkeep());
    }

    static Learned of(LearnedState state) {
        return new Learned(
                Address.parse(state.getAddress()),
                state.getHost(),
                state.getUsual(),
                state.getProven(),
                state.getHeldShare(),
                state.getShedTo(),
                state.getDrainedInstance(),
                new Upkeep(state.getUpkeep()));
    }

    /** A restart during an operator's drain is the way to have a machine measured anew. Either alone changes nothing. */
    Learned forSuccessor(Member member) {
        boolean anew = !drainedInstance.isEmpty() && !drainedInstance.equals(member.process());
        return anew ? new Learned(address, host, usual, Double.NaN, 0, Double.NaN, "", upkeep) : this;
    }

    /** That one process does no work says little of another on its host. */
    Learned forNeighbour() {
        return new Learned(address, host, usual, proven, heldShare, Double.NaN, "", upkeep);
    }

    /** On a scale whose equal share is {@code shift} higher. */
    Learned shifted(double shift) {
        return new Learned(
                address, host, usual + shift, proven + shift, heldShare, shedTo + shift, drainedInstance, upkeep);
    }

    LearnedState.Builder snapshot() {
        return LearnedState.newBuilder()
                .setAddress(address.toString())
                .setHost(host)
                .setUsual(usual)
                .setProven(proven)
                .setHeldShare(heldShare)
                .setShedTo(shedTo)
                .setDrainedInstance(drainedInstance)
                .setUpkeep(upkeep.snapshot());
    }
}
