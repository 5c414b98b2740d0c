// Compiles only if Ramie's account of XLA's interface has the layout of jaxlib's own.

#include <xla/ffi/api/c_api.h>

#include "xla_ffi.h"

using namespace ramie::xla;

#define SAME(Ours, ours, Theirs, theirs) static_assert(offsetof(Ours, ours) == offsetof(XLA_FFI_##Theirs, theirs))

static_assert(sizeof(Version) == sizeof(XLA_FFI_Api_Version) && Version{}.major == XLA_FFI_API_MAJOR &&
              Version{}.minor <= XLA_FFI_API_MINOR);
static_assert(Extension::kMetadata == XLA_FFI_Extension_Metadata);
static_assert(CreateFailure{}.code == XLA_FFI_Error_Code_INTERNAL);
static_assert(CreateFailure{}.header.size == XLA_FFI_Error_Create_Args_STRUCT_SIZE);
static_assert(static_cast<int>(Stage::instantiate) == XLA_FFI_ExecutionStage_INSTANTIATE);
static_assert(sizeof(State) == XLA_FFI_State_Set_Args_STRUCT_SIZE);
static_assert(sizeof(State) == XLA_FFI_State_Get_Args_STRUCT_SIZE);
static_assert(sizeof(RegisterType) >= XLA_FFI_Type_Register_Args_STRUCT_SIZE);
static_assert(sizeof(TypeInfo) == XLA_FFI_TypeInfo_STRUCT_SIZE);
SAME(Metadata, traits, Metadata, traits);
SAME(Metadata, state_type, Metadata, state_type_id);
SAME(Extension, metadata, Metadata_Extension, metadata);
SAME(CreateFailure, message, Error_Create_Args, message);
SAME(RegisterType, id, Type_Register_Args, type_id);
SAME(State, stage, State_Set_Args, stage);
SAME(State, type, State_Get_Args, type_id);
SAME(Api, create_failure, Api, XLA_FFI_Error_Create);
SAME(Api, register_type, Api, XLA_FFI_Type_Register);
SAME(Api, set_state, Api, XLA_FFI_State_Set);
SAME(Api, get_state, Api, XLA_FFI_State_Get);
SAME(Buffer, data, Buffer, data);
SAME(Buffers, items, Args, args);
SAME(Buffers, items, Rets, rets);
SAME(Scalar, value, Scalar, value);
SAME(Attributes, items, Attrs, attrs);
SAME(Frame, api, CallFrame, api);
SAME(Frame, context, CallFrame, ctx);
SAME(Frame, stage, CallFrame, stage);
SAME(Frame, operands, CallFrame, args);
SAME(Frame, results, CallFrame, rets);
SAME(Frame, attributes, CallFrame, attrs);
