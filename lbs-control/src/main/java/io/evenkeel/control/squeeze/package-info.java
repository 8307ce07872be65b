/**
 * Finds an endpoint's limit with live traffic. {@link io.evenkeel.control.squeeze.Squeeze} decides the steps from what each
 * round measured. It stands beside the stages of a round, which hold their weights while it runs.
 */
@NullMarked
package io.evenkeel.control.squeeze;

import org.jspecify.annotations.NullMarked;
