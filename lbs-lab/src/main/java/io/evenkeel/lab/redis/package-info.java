/** Real Redis servers behind Envoy's TCP proxy, whose connections outlast the control law's rounds. */
@NullMarked
package io.evenkeel.lab.redis;

import org.jspecify.annotations.NullMarked;
