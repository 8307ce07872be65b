/**
 * The second stage: who belongs to a service, and in what state. It takes listings, drains and reports, and gives the
 * later stages the rotation: the members that are to have traffic, in order of address.
 */
@NullMarked
package io.evenkeel.control.membership;

import org.jspecify.annotations.NullMarked;
