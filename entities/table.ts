/** Where one of our tables is. Migrations alone shape it, so an app's `synchronize` leaves it alone. */
export const table = (name: string, tableName: string) => ({
  name,
  tableName,
  schema: 'reprise_data',
  synchronize: false,
})
