/** The benchmark of the config aggregator. It runs the built product on thousands of service files. */
@NullMarked
package io.evenkeel.lab.config;

import org.jspecify.annotations.NullMarked;
