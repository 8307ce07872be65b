package io.evenkeel.db.zookeeper;

import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/**
 * ZooKeeper keeps its last 500 writes in memory for followers to catch up from, and has no setting for fewer. With large
 * tables that is hundreds of megabytes, and an embedded server has no followers.
 */
final class StandaloneDatabase extends ZKDatabase {
    StandaloneDatabase(FileTxnSnapLog files) {
        super(files);
    }

    @Override
    public void addCommittedProposal(Request request) {}
}
