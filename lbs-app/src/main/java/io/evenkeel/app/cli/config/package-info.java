/**
 * Configuration as users reach it: {@code check}, the {@code config} commands, the routes behind them and the
 * aggregator's flags. The rules themselves are the config aggregator's.
 */
@NullMarked
package io.evenkeel.app.cli.config;

import org.jspecify.annotations.NullMarked;
