/* Draws a triangle in text. Its argument is the PTX of programs/minimal/triangle.cu. */

#include <stdio.h>
#include <stdlib.h>

/* With NVIDIA's SDK, <optix.h> declares these. Every handle is a pointer. */
enum { RT_BUFFER_INPUT = 1, RT_BUFFER_OUTPUT = 2 };
enum { RT_FORMAT_FLOAT3 = 0x103, RT_FORMAT_UNSIGNED_BYTE = 0x109 };
int rtAccelerationCreate(void* context, void** acceleration);
int rtAccelerationSetBuilder(void* acceleration, const char* name);
int rtBufferCreate(void* context, unsigned type, void** buffer);
int rtBufferMap(void* buffer, void** data);
int rtBufferSetFormat(void* buffer, int format);
int rtBufferSetSize1D(void* buffer, size_t width);
int rtBufferSetSize2D(void* buffer, size_t width, size_t height);
int rtBufferUnmap(void* buffer);
int rtContextCreate(void** context);
int rtContextDeclareVariable(void* context, const char* name, void** variable);
int rtContextDestroy(void* context);
void rtContextGetErrorString(void* context, int code, const char** text);
int rtContextLaunch2D(void* context, unsigned entry_point, size_t width, size_t height);
int rtContextSetEntryPointCount(void* context, unsigned count);
int rtContextSetRayGenerationProgram(void* context, unsigned entry_point, void* program);
int rtContextSetRayTypeCount(void* context, unsigned count);
int rtGeometryGroupCreate(void* context, void** group);
int rtGeometryGroupSetAcceleration(void* group, void* acceleration);
int rtGeometryGroupSetChild(void* group, unsigned index, void* instance);
int rtGeometryGroupSetChildCount(void* group, unsigned count);
int rtGeometryInstanceCreate(void* context, void** instance);
int rtGeometryInstanceSetGeometryTriangles(void* instance, void* triangles);
int rtGeometryInstanceSetMaterial(void* instance, unsigned index, void* material);
int rtGeometryInstanceSetMaterialCount(void* instance, unsigned count);
int rtGeometryTrianglesCreate(void* context, void** triangles);
int rtGeometryTrianglesSetPrimitiveCount(void* triangles, unsigned count);
int rtGeometryTrianglesSetVertices(void* triangles, unsigned count, void* buffer, size_t offset,
                                   size_t stride, int format);
int rtMaterialCreate(void* context, void** material);
int rtMaterialSetClosestHitProgram(void* material, unsigned ray_type, void* program);
int rtProgramCreateFromPTXFile(void* context, const char* path, const char* name, void** program);
int rtVariableSetObject(void* variable, void* object);

enum { WIDTH = 16, HEIGHT = 4 };

typedef struct {
    float x, y, z;
} Point;

static void* context;

static void check(int code) {
    if (code != 0) {
        const char* text = NULL;
        rtContextGetErrorString(context, code, &text);
        puts(text);
        exit(EXIT_FAILURE);
    }
}

static void set(const char* name, void* object) {
    void* variable = NULL;
    check(rtContextDeclareVariable(context, name, &variable));
    check(rtVariableSetObject(variable, object));
}

static void* make_triangle(void) {
    void *corners = NULL, *data = NULL, *triangles = NULL;
    check(rtBufferCreate(context, RT_BUFFER_INPUT, &corners));
    check(rtBufferSetFormat(corners, RT_FORMAT_FLOAT3));
    check(rtBufferSetSize1D(corners, 3));
    check(rtBufferMap(corners, &data));
    Point* points = data;
    points[0] = (Point){8, 0, 0};
    points[1] = (Point){0, 4, 0};
    points[2] = (Point){16, 4, 0};
    check(rtBufferUnmap(corners));

    check(rtGeometryTrianglesCreate(context, &triangles));
    check(rtGeometryTrianglesSetPrimitiveCount(triangles, 1));
    check(
        rtGeometryTrianglesSetVertices(triangles, 3, corners, 0, sizeof(Point), RT_FORMAT_FLOAT3));
    return triangles;
}

static void* make_scene(const char* ptx) {
    void *shade = NULL, *material = NULL, *instance = NULL, *acceleration = NULL, *group = NULL;
    check(rtProgramCreateFromPTXFile(context, ptx, "shade", &shade));
    check(rtMaterialCreate(context, &material));
    check(rtMaterialSetClosestHitProgram(material, 0, shade));

    check(rtGeometryInstanceCreate(context, &instance));
    check(rtGeometryInstanceSetGeometryTriangles(instance, make_triangle()));
    check(rtGeometryInstanceSetMaterialCount(instance, 1));
    check(rtGeometryInstanceSetMaterial(instance, 0, material));

    check(rtAccelerationCreate(context, &acceleration));
    check(rtAccelerationSetBuilder(acceleration, "Trbvh"));
    check(rtGeometryGroupCreate(context, &group));
    check(rtGeometryGroupSetAcceleration(group, acceleration));
    check(rtGeometryGroupSetChildCount(group, 1));
    check(rtGeometryGroupSetChild(group, 0, instance));
    return group;
}

int main(int argc, char** argv) {
    const char* ptx = argc > 1 ? argv[1] : "triangle.ptx";
    void *look = NULL, *picture = NULL, *characters = NULL;
    check(rtContextCreate(&context));
    check(rtContextSetRayTypeCount(context, 1));
    check(rtContextSetEntryPointCount(context, 1));
    check(rtProgramCreateFromPTXFile(context, ptx, "look", &look));
    check(rtContextSetRayGenerationProgram(context, 0, look));
    set("scene", make_scene(ptx));

    check(rtBufferCreate(context, RT_BUFFER_OUTPUT, &picture));
    check(rtBufferSetFormat(picture, RT_FORMAT_UNSIGNED_BYTE));
    check(rtBufferSetSize2D(picture, WIDTH, HEIGHT));
    set("picture", picture);
    check(rtContextLaunch2D(context, 0, WIDTH, HEIGHT));

    check(rtBufferMap(picture, &characters));
    for (size_t row = 0; row < HEIGHT; ++row) {
        printf("%.*s\n", WIDTH, (const char*)characters + row * WIDTH);
    }
    check(rtBufferUnmap(picture));
    return rtContextDestroy(context);
}
