import { Module } from '@nestjs/common'
import { NestFactory } from '@nestjs/core'
import { TypeOrmModule } from '@nestjs/typeorm'
import { Order } from './order.entity'
import { OrdersService } from './orders.service'
import { RepriseService } from './reprise.service'

@Module({
  imports: [
    TypeOrmModule.forRoot({ type: 'postgres', url: process.env.DATABASE_URL, entities: [Order], synchronize: true }),
  ],
  providers: [OrdersService, RepriseService],
})
class AppModule {}

void NestFactory.createApplicationContext(AppModule).then((app) => app.enableShutdownHooks())
