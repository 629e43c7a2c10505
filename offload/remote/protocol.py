"""What we use of the Remote Execution API v2. The tests check each field against the published messages."""

from types import SimpleNamespace

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from offload.engine.placeholders import Blob

SERVICES = {
    "GetCapabilities": "build.bazel.remote.execution.v2.Capabilities",
    **dict.fromkeys(("GetActionResult", "UpdateActionResult"), "build.bazel.remote.execution.v2.ActionCache"),
    **dict.fromkeys(("Execute", "WaitExecution"), "build.bazel.remote.execution.v2.Execution"),
    **dict.fromkeys(
        ("FindMissingBlobs", "BatchUpdateBlobs", "BatchReadBlobs"),
        "build.bazel.remote.execution.v2.ContentAddressableStorage",
    ),
    **dict.fromkeys(("Read", "Write"), "google.bytestream.ByteStream"),
    "CancelOperation": "google.longrunning.Operations",
}
SHA256 = 1
_TIMES = "queued=2 worker_start=3 execution_start=7 execution_completed=8"
# Each field as name:type=number. A star marks one that repeats, and an enumeration is an int32.
FIELDS = {
    "Digest": "hash:string=1 size_bytes:int64=2",
    "Time": "seconds:int64=1 nanos:int32=2",
    "Pair": "name:string=1 value:string=2",
    "Status": "code:int32=1 message:string=2",
    "Any": "type_url:string=1 value:bytes=2",
    "Platform": "properties:Pair*=1",
    "Action": "command_digest:Digest=1 input_root_digest:Digest=2 timeout:Time=6 salt:bytes=9 platform:Platform=10",
    "Command": "arguments:string*=1 environment_variables:Pair*=2 output_files:string*=3 platform:Platform=5 "
    "output_paths:string*=7",
    "FileNode": "name:string=1 digest:Digest=2 is_executable:bool=4",
    "DirectoryNode": "name:string=1 digest:Digest=2",
    "SymlinkNode": "name:string=1 target:string=2",
    "Directory": "files:FileNode*=1 directories:DirectoryNode*=2 symlinks:SymlinkNode*=3",
    "OutputFile": "path:string=1 digest:Digest=2 is_executable:bool=4",
    "ExecutedActionMetadata": " ".join(each.replace("=", "_timestamp:Time=") for each in _TIMES.split()),
    "ActionResult": "output_files:OutputFile*=2 exit_code:int32=4 stdout_raw:bytes=5 stdout_digest:Digest=6 "
    "stderr_raw:bytes=7 stderr_digest:Digest=8 execution_metadata:ExecutedActionMetadata=9",
    "ExecuteRequest": "instance_name:string=1 skip_cache_lookup:bool=3 action_digest:Digest=6",
    "ExecuteResponse": "result:ActionResult=1 cached_result:bool=2 status:Status=3",
    "WaitExecutionRequest": "name:string=1",
    "CancelOperationRequest": "name:string=1",
    "Operation": "name:string=1 done:bool=3 error:Status=4 response:Any=5",
    "GetActionResultRequest": "instance_name:string=1 action_digest:Digest=2 inline_stdout:bool=3",
    "UpdateActionResultRequest": "instance_name:string=1 action_digest:Digest=2 action_result:ActionResult=3",
    "FindMissingBlobsRequest": "instance_name:string=1 blob_digests:Digest*=2",
    "FindMissingBlobsResponse": "missing_blob_digests:Digest*=2",
    "Upload": "digest:Digest=1 data:bytes=2",
    "Uploaded": "digest:Digest=1 status:Status=2",
    "Download": "digest:Digest=1 data:bytes=2 status:Status=3",
    "BatchUpdateBlobsRequest": "instance_name:string=1 requests:Upload*=2",
    "BatchUpdateBlobsResponse": "responses:Uploaded*=1",
    "BatchReadBlobsRequest": "instance_name:string=1 digests:Digest*=2",
    "BatchReadBlobsResponse": "responses:Download*=1",
    "GetCapabilitiesRequest": "instance_name:string=1",
    "ActionCacheUpdateCapabilities": "update_enabled:bool=1",
    "CacheCapabilities": "digest_functions:int32*=1 action_cache_update_capabilities:ActionCacheUpdateCapabilities=2 "
    "max_batch_total_size_bytes:int64=4",
    "ExecutionCapabilities": "exec_enabled:bool=2",
    "SemVer": "major:int32=1 minor:int32=2",
    "ServerCapabilities": "cache_capabilities:CacheCapabilities=1 execution_capabilities:ExecutionCapabilities=2 "
    "high_api_version:SemVer=5",
    "ReadRequest": "resource_name:string=1 read_offset:int64=2",
    "ReadResponse": "data:bytes=10",
    "WriteRequest": "resource_name:string=1 write_offset:int64=2 finish_write:bool=3 data:bytes=10",
    "WriteResponse": "committed_size:int64=1",
    "Empty": "",
}


def _classes() -> SimpleNamespace:
    file = descriptor_pb2.FileDescriptorProto(name="offload.proto", package="offload", syntax="proto3")
    for name, fields in FIELDS.items():
        message = file.message_type.add(name=name)
        for field, kind, number in (each.replace("=", ":").split(":") for each in fields.split()):
            added = message.field.add(name=field, number=int(number))
            added.label = added.LABEL_REPEATED if kind.endswith("*") else added.LABEL_OPTIONAL
            if (kind := kind.rstrip("*")) in FIELDS:
                added.type, added.type_name = added.TYPE_MESSAGE, f".offload.{kind}"
            else:
                added.type = getattr(added, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    found = {name: pool.FindMessageTypeByName(f"offload.{name}") for name in FIELDS}
    return SimpleNamespace(**{name: message_factory.GetMessageClass(each) for name, each in found.items()})


pb = _classes()


def digest_of(blob: Blob) -> dict[str, str | int]:
    return {"hash": blob.sha256, "size_bytes": blob.size}
