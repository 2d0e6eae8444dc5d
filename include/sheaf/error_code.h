#pragma once

#include <cstdint>
#include <string>

#include "sheaf/location_codes.h"

// clang-format off
#define SHEAF_ERROR_CODES(ROW) \
  ROW(InternalError, 1) \
  ROW(BadValue, 2) \
  ROW(NoSuchKey, 4) \
  ROW(GraphContainsCycle, 5) \
  ROW(HostUnreachable, 6) \
  ROW(FailedToParse, 9) \
  ROW(UserNotFound, 11) \
  ROW(UnsupportedFormat, 12) \
  ROW(Unauthorized, 13) \
  ROW(TypeMismatch, 14) \
  ROW(Overflow, 15) \
  ROW(InvalidLength, 16) \
  ROW(ProtocolError, 17) \
  ROW(AuthenticationFailed, 18) \
  ROW(IllegalOperation, 20) \
  ROW(InvalidBSON, 22) \
  ROW(AlreadyInitialized, 23) \
  ROW(LockTimeout, 24) \
  ROW(NamespaceNotFound, 26) \
  ROW(IndexNotFound, 27) \
  ROW(PathNotViable, 28) \
  ROW(InvalidPath, 30) \
  ROW(RoleNotFound, 31) \
  ROW(CannotBackfillArray, 34) \
  ROW(FileStreamFailed, 39) \
  ROW(ConflictingUpdateOperators, 40) \
  ROW(CursorNotFound, 43) \
  ROW(NoMatchingDocument, 47) \
  ROW(NamespaceExists, 48) \
  ROW(InvalidRoleModification, 49) \
  ROW(MaxTimeMSExpired, 50) \
  ROW(DollarPrefixedFieldName, 52) \
  ROW(InvalidIdField, 53) \
  ROW(NotSingleValueField, 54) \
  ROW(InvalidDBRef, 55) \
  ROW(EmptyFieldName, 56) \
  ROW(DottedFieldName, 57) \
  ROW(CommandNotFound, 59) \
  ROW(ImmutableField, 66) \
  ROW(CannotCreateIndex, 67) \
  ROW(InvalidOptions, 72) \
  ROW(InvalidNamespace, 73) \
  ROW(NoReplicationEnabled, 76) \
  ROW(UnknownReplWriteConcern, 79) \
  ROW(IndexOptionsConflict, 85) \
  ROW(IndexKeySpecsConflict, 86) \
  ROW(ShutdownInProgress, 91) \
  ROW(InvalidReplicaSetConfig, 93) \
  ROW(OperationFailed, 96) \
  ROW(DBPathInUse, 98) \
  ROW(UnsatisfiableWriteConcern, 100) \
  ROW(NewReplicaSetConfigurationIncompatible, 103) \
  ROW(NotExactValueField, 111) \
  ROW(WriteConflict, 112) \
  ROW(CommandNotSupported, 115) \
  ROW(ConflictingOperationInProgress, 117) \
  ROW(DocumentValidationFailure, 121) \
  ROW(CommandFailed, 125) \
  ROW(CappedPositionLost, 136) \
  ROW(InvalidSSLConfiguration, 140) \
  ROW(SSLHandshakeFailed, 141) \
  ROW(ExceededMemoryLimit, 146) \
  ROW(DurationOverflow, 159) \
  ROW(IncompatibleCollationVersion, 161) \
  ROW(ViewDepthLimitExceeded, 165) \
  ROW(CommandNotSupportedOnView, 166) \
  ROW(OptionNotSupportedOnView, 167) \
  ROW(InvalidPipelineOperator, 168) \
  ROW(CannotIndexParallelArrays, 171) \
  ROW(QueryPlanKilled, 175) \
  ROW(AmbiguousIndexKeyPattern, 181) \
  ROW(InvalidViewDefinition, 182) \
  ROW(InvalidIndexSpecificationOption, 197) \
  ROW(CannotBuildIndexKeys, 201) \
  ROW(InvalidUUID, 207) \
  ROW(IncompleteTransactionHistory, 217) \
  ROW(QueryFeatureNotAllowed, 224) \
  ROW(TransactionTooOld, 225) \
  ROW(MaxSubPipelineDepthExceeded, 232) \
  ROW(CursorKilled, 237) \
  ROW(NotImplemented, 238) \
  ROW(SnapshotTooOld, 239) \
  ROW(ConversionFailure, 241) \
  ROW(NoSuchTransaction, 251) \
  ROW(TransactionCommitted, 256) \
  ROW(TransactionTooLarge, 257) \
  ROW(InvalidResumeToken, 260) \
  ROW(TooManyLogicalSessions, 261) \
  ROW(OperationNotSupportedInTransaction, 263) \
  ROW(IndexBuildAborted, 276) \
  ROW(UnsatisfiableCommitQuorum, 278) \
  ROW(ClientDisconnect, 279) \
  ROW(ChangeStreamFatalError, 280) \
  ROW(ChangeStreamHistoryLost, 286) \
  ROW(TransactionExceededLifetimeLimitSeconds, 290) \
  ROW(NoQueryExecutionPlans, 291) \
  ROW(QueryExceededMemoryLimitNoDiskUseAllowed, 292) \
  ROW(CursorInUse, 293) \
  ROW(APIVersionError, 322) \
  ROW(APIStrictError, 323) \
  ROW(MechanismUnavailable, 334) \
  ROW(UnsupportedOpQueryCommand, 352) \
  ROW(CannotConvertIndexToUnique, 359) \
  ROW(SocketException, 9001) \
  ROW(BSONObjectTooLarge, 10334) \
  ROW(DuplicateKey, 11000) \
  ROW(InterruptedAtShutdown, 11600) \
  ROW(Interrupted, 11601) \
  ROW(MergeStageNoMatchingDocument, 13113) \
  ROW(OutOfDiskSpace, 14031) \
  ROW(IDLFailedToParse, 40414) \
  ROW(IDLUnknownField, 40415) \
  ROW(WouldDeadlock, 1000000001) \
  ROW(TooManyConflicts, 1000000002) \
  ROW(StoreDamaged, 1000000003) \
  ROW(TooManyCursors, 1000000004) \
  ROW(CommitOutcomeUnknown, 1000000005)
// clang-format on

namespace sheaf {

/// MongoDB's numeric error codes. Those that MongoDB leaves unnamed have names of Sheaf's own, which location_codes.h
/// lists: `ErrorCode::UnknownStage` is `ErrorCode{40324}`. Codes above a billion are Sheaf's own.
enum class ErrorCode : std::int32_t {
#define SHEAF_ENUMERATOR(name, number) name = (number),
  SHEAF_ERROR_CODES(SHEAF_ENUMERATOR)  // The codes that have a name in MongoDB, and Sheaf's own.
  SHEAF_LOCATION_CODES(SHEAF_ENUMERATOR)
#undef SHEAF_ENUMERATOR
};

/// The `codeName` of a reply, such as "WriteConflict", or "Location40324" for a code that MongoDB leaves unnamed.
std::string code_name(ErrorCode code);

}  // namespace sheaf
