/**
 * The {@code simulate} command. It reads a model fleet, runs each strategy against it, and shows the comparison as a
 * table, JSON or a page with charts.
 */
@NullMarked
package io.evenkeel.app.cli.simulate;

import org.jspecify.annotations.NullMarked;
