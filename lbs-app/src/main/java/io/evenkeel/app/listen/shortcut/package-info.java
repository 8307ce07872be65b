/**
 * A path for xDS messages past gRPC's queues. {@link io.evenkeel.app.listen.shortcut.Shortcuts} is the way in. It uses
 * only public methods of gRPC and Netty, but relies on how they work together; {@code ShortcutsTest} guards upgrades.
 */
@NullMarked
package io.evenkeel.app.listen.shortcut;

import org.jspecify.annotations.NullMarked;
