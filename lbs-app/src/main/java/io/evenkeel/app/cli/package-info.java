/**
 * The commands, one package to a family. Here is what they share: environment variables for flags, and printing as
 * text or JSON.
 */
@NullMarked
package io.evenkeel.app.cli;

import org.jspecify.annotations.NullMarked;
