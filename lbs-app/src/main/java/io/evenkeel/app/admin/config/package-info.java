/**
 * The routes that read and change the stored configuration. They need nothing but the routing DB, so a command that is
 * given {@code --store} runs them in its own process.
 */
@NullMarked
package io.evenkeel.app.admin.config;

import org.jspecify.annotations.NullMarked;
